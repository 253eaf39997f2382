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
// By status: what is wrong and what to do, in English and in Chinese.
const REFUSALS = {
  401: [
    ['You are not signed in to DSH.', 'Open the address that DSH printed, then come back.'],
    ['你尚未登录 DSH。', '请打开 DSH 输出的地址，然后再回来。'],
  ],
  403: [
    ["The panel answers only DSH's own page, on this machine.", 'Open it there, under Settings → Memory.'],
    ['面板只响应本机上 DSH 自己的页面。', '请在那里的“设置 → 记忆”中打开。'],
  ],
  503: [
    [
      'The memory engine is not answering.',
      'Run `memvault doctor` in a terminal. If Python or memvault was moved or removed, install memvault, ' +
        'run `memvault install dsh` and restart DSH.',
    ],
    [
      '记忆引擎没有响应。',
      '请在终端运行 `memvault doctor`。如果 Python 或 memvault 已被移动或删除，请安装 memvault，' +
        '运行 `memvault install dsh`，然后重启 DSH。',
    ],
  ],
}
const PAGE_STYLE = 'color-scheme:light dark;font:15px/1.5 system-ui,sans-serif;padding:1rem;overflow-wrap:anywhere'

export function servePanel(ctx, openPanel) {
  const handler = (req, res) => answer(ctx, openPanel, req, res).catch((error) => fail(req, res, error))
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
  if (rejection === 401) return refuse(req, res, 401)
  if (rejection) return refuse(req, res, 403)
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
  onward.on('error', (error) => fail(req, res, error))
  res.on('close', () => onward.destroy())
  req.pipe(onward)
}

function fail(req, res, error) {
  if (res.headersSent) res.destroy()
  else refuse(req, res, 503, error.message)
}

/** A person who opens the panel gets a page, and the panel's own requests get JSON. */
function refuse(req, res, status, cause = '') {
  const language = req.headers['accept-language']?.startsWith('zh') ? 'zh' : 'en'
  const [wrong, next] = REFUSALS[status][language === 'zh' ? 1 : 0]
  if (!req.headers.accept?.includes('text/html')) {
    const error = [wrong, cause && `(${cause})`, next].filter(Boolean).join(' ')
    return res.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error }))
  }
  const shown = cause.replace(/[&<]/g, (mark) => `&#${mark.charCodeAt(0)};`)
  res.writeHead(status, { 'content-type': 'text/html; charset=utf-8' }).end(
    `<!doctype html><html lang="${language}" style="${PAGE_STYLE}"><title>memvault</title>
    <meta name="viewport" content="width=device-width">
    <h1 style="font-size:1.2rem">${wrong}</h1><p>${shown}</p><p>${next.replace(/`(.+?)`/g, '<code>$1</code>')}</p>`,
  )
}
