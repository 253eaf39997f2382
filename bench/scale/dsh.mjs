// Stands in for DSH around the real plugin and engine, so that only memvault's share of a step is timed.
// Each line of input is {said, session} for a step, {command} before a shell command, or {tool, args} for one of
// our tools; the reply is its text.

import { createInterface } from 'node:readline'

const [plugin, config] = process.argv.slice(2)
const listeners = {}
const tools = {}
const cleanups = []
const ignore = () => ignore
const services = { dshHomePath: () => process.cwd(), skills: { register: ignore } }
const ctx = {
  on: (event, listener) => (listeners[event] = listener),
  effect: (setUp) => cleanups.push(setUp()),
  get: (service) => services[service],
  inject: ignore,
  provide: ignore,
  tools: { register: (tool) => (tools[tool.name] = tool) },
  systemPrompt: { section: ignore },
}
const history = []
const session = { header: { id: 'bench', cwd: process.cwd() }, deriveMessages: () => history, requestHeader() {} }

async function step({ said, session: name }) {
  if (name) [session.header.id, history.length] = [name, 0]
  const incoming = [{ role: 'user', content: [{ type: 'text', text: said }], source: { kind: 'user' } }]
  const next = async () => ({ kind: 'enter', messages: incoming })
  const { messages } = await listeners['agent/pre-step']({ agent: { session } }, next)
  history.push(...messages)
  return messages.slice(0, -1).map((message) => message.content[0].text).join('\n')
}

async function answer(call) {
  const agent = { session }
  if (call.tool) return tools[call.tool].execute(call.args, { agent })
  if (call.command) return listeners['tools/pre-execute']({ name: 'bash', arguments: call, agent }, () => '')
  return step(call)
}

await (await import(plugin)).apply(ctx, JSON.parse(config))
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await answer(JSON.parse(line))))
}
for (const cleanup of cleanups) await cleanup()
