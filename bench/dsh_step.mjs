// Calls the plugin's pre-step listener as DSH does, and prints the seconds that each call took.

import { readFileSync } from 'node:fs'

const { plugin, config, messages } = JSON.parse(readFileSync(0, 'utf8'))
const listeners = {}
const cleanups = []
const ignore = () => ignore
const services = { dshHomePath: () => process.cwd(), skills: { register: ignore } }
const ctx = {
  on: (event, listener) => (listeners[event] = listener),
  effect: (setUp) => cleanups.push(setUp()),
  get: (service) => services[service],
  inject: ignore,
  provide: ignore,
  tools: { register: ignore },
  systemPrompt: { section: ignore },
}
const history = []
const session = { header: { id: 'bench', cwd: process.cwd() }, deriveMessages: () => history, requestHeader() {} }

async function step(text) {
  const incoming = [{ role: 'user', content: [{ type: 'text', text }], source: { kind: 'user' } }]
  const next = async () => ({ kind: 'enter', messages: incoming })
  const began = performance.now()
  history.push(...(await listeners['agent/pre-step']({ agent: { session } }, next)).messages)
  return (performance.now() - began) / 1000
}

await (await import(plugin)).apply(ctx, config)
await step('Good morning')
if (history.length < 2) throw new Error('the engine gave no opener, so there is nothing to time')
await new Promise((resolve) => setTimeout(resolve, 2000)) // the embedding model loads in the background
const seconds = []
for (const message of messages) seconds.push(await step(message))
for (const cleanup of cleanups) await cleanup()
console.log(JSON.stringify(seconds))
