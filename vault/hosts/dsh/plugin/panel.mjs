// The panel at /memvault/, behind DSH's login. The engine serves it on loopback, and this passes requests on.

import { request } from 'node:http'
import { pipeline } from 'node:stream'

const PATH = '/memvault'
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
}

async function answer(ctx, openPanel, req, res) {
  // DSH checks Host, Origin and its cookie here. Where it has no login, nobody gets in.
  const connection = ctx.get('connection')
  const rejection = connection?.requestRejection ? connection.requestRejection(req) : 403
  if (rejection === 401) return refuse(res, 401, 'Open the address that DSH printed, then come back.')
  if (rejection) return refuse(res, 403, 'The panel answers only pages of a DSH that has a login.')
  const path = req.url.slice(PATH.length)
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
