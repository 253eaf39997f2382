// memvault's DSH plugin. It only translates between DSH and the Python engine, and never fails a turn.

import { resolve } from 'node:path'

import { Engine, Stopped, TimedOut, within } from './engine.mjs'
import { isHuman, ourMessage, ourTexts, spoken, textOf } from './messages.mjs'
import { complete, routeOf } from './model.mjs'
import { servePanel } from './panel.mjs'

export const name = 'memvault'
export const inject = ['tools', 'llm', 'systemPrompt']

const SECTION_ORDER = 3200
const RECALL_SECONDS = 1 // besides the re-rank
const HUNG_SECONDS = 3
const CAPTURE_SECONDS = 15
const PANEL_SECONDS = 30
const TOOL_SECONDS = 120
const ONE_SHOT_SECONDS = 45
const CLOSING_SECONDS = 2
const TOOL_OUTPUT = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] }

export async function apply(ctx, config) {
  const memory = new Memory(ctx, config ?? {})
  ctx.effect(() => () => memory.close())
  // Outermost, so that skills are current before DSH lists them, and compaction is over before we look.
  ctx.on('agent/pre-step', (step, next) => memory.beforeStep(step, next), { prepend: true })
  ctx.on('session/event', (session, event) => void memory.guarded(() => memory.observe(session, event)))
  ctx.on('agent/turn-stopping', ({ agent }) => memory.guarded(() => memory.beforeStopping(agent)))
  ctx.inject(['webServer'], (web) => servePanel(web, () => memory.panel()))
  ctx.provide('memvault', memory.service())
  await memory.guarded(() => memory.engine.ready())
}

class Memory {
  #ctx
  #awaitLearning
  #said = new Set()
  #toolNames = new Set()
  #turns = new WeakMap() // for each session: its agent, and the turn's messages so far
  #captures = Promise.resolve()
  #skills = { version: '', disposers: [] }

  constructor(ctx, { python, memDir, awaitLearning, ...settings }) {
    this.#ctx = ctx
    this.#awaitLearning = awaitLearning
    if (memDir) settings.dir = /^~/.test(memDir) ? memDir : resolve(ctx.get('dshHomePath')(), String(memDir))
    this.engine = new Engine({
      python: python ?? (process.platform === 'win32' ? 'python' : 'python3'),
      settings,
      say: (notice) => this.#say(notice),
      onStart: (description) => this.#register(description),
      onAsk: (request) => complete(ctx, request, this.engine.settings.harness_model),
    })
  }

  /** Gives what `work` gives, or nothing if it fails. */
  async guarded(work) {
    try {
      return await work()
    } catch (error) {
      // The engine itself says why it stopped.
      if (error instanceof TimedOut) this.#say('The engine is slow, so DSH went on without it.')
      else if (!(error instanceof Stopped)) this.#say(String(error?.message ?? error))
    }
  }

  async beforeStep({ agent }, next) {
    const isAnswering = await this.guarded(() => this.#refreshSkills())
    const decision = await next()
    if (decision.kind !== 'enter') return decision
    this.#turnOf(agent.session).agent = agent
    const blocks = isAnswering && (await this.guarded(() => this.#briefing(agent, decision.messages)))
    return blocks?.length ? { ...decision, messages: [...blocks.map(ourMessage), ...decision.messages] } : decision
  }

  observe(session, event) {
    const message = spoken(event)
    const turn = this.#turnOf(session)
    if (message?.content) turn.messages.push(message)
    if (message?.role === 'user') turn.said.push(message.content)
    if (event.type !== 'turn/end') return
    turn.said = []
    this.#capture(session)
  }

  /** A one-shot run takes its model away as it exits, so there the answer waits for learning. */
  async beforeStopping(agent) {
    const isOneShot = this.#awaitLearning ?? Boolean(this.#ctx.get('headlessStartup'))
    const caller = this.#caller(agent)
    if (!isOneShot || caller.subagent || !this.engine.settings.capture) return
    await this.engine.ready()
    await within(CAPTURE_SECONDS, this.#capture(agent.session))
    await this.engine.patiently('learn', caller, ONE_SHOT_SECONDS)
  }

  /** For other plugins: each tool without its prefix, and the blocks that a new session would get. */
  service() {
    const verbs = ['search', 'add', 'update', 'forget', 'get', 'list', 'stats', 'sessions', 'consolidate']
    const method = (verb) => (given, agent) => this.#tool(`memory_${verb}`, given, agent)
    const briefing = (message, agent) => this.#step({ ...this.#caller(agent), said: [message ?? ''] })
    return { ...Object.fromEntries(verbs.map((verb) => [verb, method(verb)])), briefing }
  }

  /** The port and token of the engine's panel, which this starts. */
  panel() {
    return this.engine.quickly('panel', this.#caller(), PANEL_SECONDS, PANEL_SECONDS)
  }

  async close() {
    await this.guarded(() => within(CLOSING_SECONDS, this.#captures))
    await this.engine.close()
  }

  #register({ tools, guidance }) {
    if (this.#toolNames.size) return
    this.#ctx.systemPrompt.section({ name, order: SECTION_ORDER, text: guidance })
    for (const tool of tools) {
      const execute = async (given, { agent }) => (await this.#tool(tool.name, given, agent)).text
      this.#toolNames.add(tool.name)
      // Another memory plugin may have the name, which must not cost the other tools.
      this.guarded(() => this.#ctx.tools.register({ ...tool, output: TOOL_OUTPUT, execute }))
    }
  }

  async #tool(toolName, given, agent) {
    const said = agent ? this.#turnOf(agent.session).said : []
    const params = { ...this.#caller(agent), said, name: toolName, arguments: given }
    const { failed, ...result } = await this.engine.patiently('tool', params, TOOL_SECONDS)
    if (failed) throw new Error(result.text)
    return result
  }

  async #refreshSkills() {
    const seconds = this.engine.settings.cold_start_timeout + HUNG_SECONDS
    const update = await this.engine.quickly('skills', { known: this.#skills.version }, seconds)
    const registry = this.#ctx.get('skills')
    if (!update || !registry) return true
    for (const dispose of this.#skills.disposers) dispose()
    const { disposers } = (this.#skills = { version: update.version, disposers: [] })
    for (const skill of update.skills) {
      this.guarded(() => disposers.push(registry.register({ ...skill, source: 'runtime' })))
    }
    return true
  }

  #briefing(agent, incoming) {
    const visible = ourTexts([...agent.session.deriveMessages(), ...incoming], this.#toolNames)
    return this.#step({ ...this.#caller(agent), visible, said: incoming.filter(isHuman).map(textOf) })
  }

  async #step(params) {
    const { startedAt } = await this.engine.ready()
    const { cold_start_timeout: cold, rerank_timeout: rerank } = this.engine.settings
    const isCold = !params.visible?.length || Date.now() - startedAt < cold * 1000
    const patience = rerank + (isCold ? cold : RECALL_SECONDS)
    return this.engine.quickly('step', { ...params, patience }, patience + HUNG_SECONDS)
  }

  #capture(session) {
    const turn = this.#turnOf(session)
    const messages = turn.messages.splice(0)
    if (!messages.length || !turn.agent) return this.#captures
    const params = { ...this.#caller(turn.agent), messages }
    const send = () => this.engine.quickly('capture', params, CAPTURE_SECONDS, CAPTURE_SECONDS)
    return (this.#captures = this.#captures.then(() => this.guarded(send)))
  }

  #caller(agent) {
    const route = routeOf(this.#ctx, agent)
    if (!agent) return { route }
    const { session } = agent
    const workspace = this.#ctx.get('workingDirectory')?.get(session) ?? session.header.cwd
    return { session: session.header.id, workspace, subagent: session.header.origin === 'subagent', route }
  }

  #turnOf(session) {
    if (!this.#turns.has(session)) this.#turns.set(session, { messages: [], said: [] })
    return this.#turns.get(session)
  }

  #say(notice) {
    if (!this.#said.has(notice)) process.stderr.write(`memvault: ${notice.replace(/\p{Cc}/gu, ' ')}\n`)
    this.#said.add(notice)
  }
}
