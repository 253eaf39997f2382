// The panel at /memvault/, behind what protects DSH's own page. The engine serves it on loopback, and this
// passes requests on. client.js shows it among DSH's settings.

import { readFileSync } from 'node:fs'
import { request } from 'node:http'
import { pipeline } from 'node:stream'

const PATH = '/memvault'
const PACKAGE = 'dsh-memvault'
const LOOPBACK = /^(localhost|\[?::1\]?|(::ffff:)?127(\.\d{1,3}){3})$/
// DSH's cookie stays here, and the engine's token never reaches the browser.
const PASSED_ON = ['accept', 'accept-language', 'content-type', 'content-length']
const LINK_STYLE = [
  'position:fixed;right:12px;bottom:8px;z-index:10;padding:2px 10px;border-radius:10px',
  'font:12px/18px system-ui,sans-serif;text-decoration:none;color:inherit;background:#8882',
].join(';')
const LINK = `<a href="${PATH}/" target="_blank" rel="noopener" style="${LINK_STYLE}">memvault</a>`

export function servePanel(ctx, openPanel) {
  const handler = (req, res) => answer(ctx, openPanel, req, res).catch((error) => fail(res, error))
  ctx.effect(() => ctx.webServer.register({ kind: 'prefix', path: PATH, handler }))
  ctx.on('webserver/index-inject', (rows) => void rows.push({ kind: 'html', placement: 'body', html: LINK }))
  if (ctx.webServer.tapIndex) ctx.effect(() => ctx.webServer.tapIndex(withSettingsPage))
}

/** The npm build looks for a plugin's client.js only by package name, so for a copy we add it to the page's list. */
function withSettingsPage(html) {
  if (html.includes(`"${PACKAGE}"`)) return html
  const entry = JSON.stringify({ id: PACKAGE, url: `${PATH}/client.js`, rev: 'copy' })
  return html.replace('</head>', `<script>window.__DSH_BOOT__?.entries.push(${entry})</script></head>`)
}

/** The status that a request is refused with, if it is. */
function rejectionOf(ctx, req) {
  const connection = ctx.get('connection')
  if (connection?.requestRejection) return connection.requestRejection(req) // Host, Origin and DSH's cookie
  // The npm build has no login. It opens its settings only to its own page on this machine, and so do we.
  const { host, origin, 'sec-fetch-site': site } = req.headers
  const isLocal = [req.socket.remoteAddress, host?.replace(/:\d+$/, '')].every((name) => LOOPBACK.test(name))
  return isLocal && site !== 'cross-site' && [undefined, `http://${host}`].includes(origin) ? undefined : 403
}

async function answer(ctx, openPanel, req, res) {
  const path = req.url.slice(PATH.length)
  // It holds no memory, and DSH's whole page would fail without it, also for someone who may not see the panel.
  if (path === '/client.js') {
    const script = readFileSync(new URL('client.js', import.meta.url))
    return res.writeHead(200, { 'content-type': 'text/javascript', 'cache-control': 'no-cache' }).end(script)
  }
  const rejection = rejectionOf(ctx, req)
  if (rejection === 401) return refuse(res, 401, 'Open the address that DSH printed, then come back.')
  if (rejection) return refuse(res, 403, "The panel answers only DSH's own page, on this machine.")
  if (!path.startsWith('/')) return res.writeHead(308, { location: `${PATH}/` }).end()

  const { port, token } = await openPanel()
  const headers = Object.fromEntries(Object.entries(req.headers).filter(([name]) => PASSED_ON.includes(name)))
  headers.authorization = `Bearer ${token}`
  const onward = request({ host: '127.0.0.1', port, path, method: req.method, headers, agent: false })
  onward.on('response', (reply) => {
    const { connection: _, ...replyHeaders } = reply.headers
    res.writeHead(reply.statusCode, replyHeaders)
    pipeline(reply, res, () => {})
  })
  onward.on('error', (error) => fail(res, error))
  res.on('close', () => onward.destroy())
  req.pipe(onward)
}

function fail(res, error) {
  if (res.headersSent) res.destroy()
  else refuse(res, 503, `The memory engine is not answering: ${error.message}`)
}

function refuse(res, status, error) {
  res.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error }))
}
