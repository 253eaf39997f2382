// The hooks of OpenCode 2. A request's message is `{id, role, content}`, and a stored one `{id, type, content}`.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'

import { Folder, SETTINGS_FOLDER, TOOLS, guidance, matching, runOf, smallAmong } from './folder.mjs'
import { deadline, digestOf, foldersUp } from './memory.mjs'
import { NOTICES } from './tui.mjs'

const ENDINGS = /^session\.execution\.(interrupted|failed)$/
const PLACEHOLDER = /(\$ARGUMENTS|\$\d+|!`[^`]*`)/
const LOADED = /^Instructions from: (.+)$/gm

const textIn = (parts) => (parts ?? []).flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n')

export async function setup(ctx) {
  const notices = await ctx.rpc.register(NOTICES, {})
  const folder = new Folder(ctx.location.directory, {
    parentOf: async (sessionID) => (await ctx.session.get({ sessionID })).parentID,
    messagesOf: async (sessionID) => (await ctx.session.context({ sessionID })).flatMap(stored),
    complete: (request) => complete(ctx, request),
    say: (message) => void notices.events.emit('notice', { message }).catch(() => {}),
  })
  const guarded = (hook) => (input) => folder.memory.guarded(() => hook(input))
  const work = new Map() // for each session, the runs of tools since its last request

  await ctx.tool.transform((tools) => {
    for (const { name, description, parameters: input } of TOOLS.values()) {
      const execute = async (given, { sessionID }) => ({ content: await folder.call(sessionID, name, given) })
      // Or the model could reach them only from a script.
      tools.add({ name, description, input, execute, options: { codemode: false } })
    }
  })
  await ctx.tool.hook('execute.before', ({ sessionID, tool, input }) => folder.hold(sessionID, tool, input))
  await ctx.tool.hook(
    'execute.after',
    guarded(({ sessionID, tool: name, result, ...state }) => {
      work.set(sessionID, [...(work.get(sessionID) ?? []), ...runOf(toolOf({ name, state: { ...state, ...result } }))])
    }),
  )
  const hooks = {
    prompt: ({ sessionID, messageID, prompt }) => folder.hear(sessionID, messageID, wordsIn(prompt.text, ctx.location)),
    context(request) {
      const runs = work.get(request.sessionID) ?? []
      work.delete(request.sessionID)
      return beforeStep(ctx, folder, request, runs)
    },
    compaction({ sessionID }) {
      folder.session(sessionID).isCompacted = true
    },
    // OpenCode waits for this, so a one-shot run's turn is queued before it exits.
    'experimental.idle': ({ sessionID }) => folder.capture(sessionID),
  }
  for (const [name, hook] of Object.entries(hooks)) await ctx.session.hook(name, guarded(hook))

  const closing = new AbortController()
  folder.memory.guarded(() => observe(ctx, folder, closing.signal))
  return async () => {
    closing.abort()
    await folder.memory.guarded(() => folder.finish())
    await folder.close()
  }
}

async function observe(ctx, folder, signal) {
  for await (const { type, data } of ctx.event.subscribe({ signal })) {
    if (ENDINGS.test(type)) folder.memory.guarded(() => folder.capture(data.sessionID))
    if (type === 'session.deleted') folder.forget(data.sessionID)
  }
}

async function beforeStep(ctx, folder, { sessionID, model, system, messages }, work) {
  if (!folder.knows(sessionID)) return
  if (folder.session(sessionID).unmatched.length) folder.follow(sessionID, model, ...(await serverOf(ctx, model)))
  // A tool's result has the id of its call.
  const ids = messages.map(({ id, content }) => id ?? content[0]?.id)
  const results = messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool-result')
  const blocks = await folder.step(sessionID, ids, {
    lastReply: textIn(messages.findLast(({ role, content }) => role === 'assistant' && textIn(content))?.content),
    work,
    answers: results.flatMap(({ name, result }) => (TOOLS.has(name) && result.type === 'text' ? result.value : [])),
    files: [...textIn(system).matchAll(LOADED)].map(([, path]) => path),
  })
  system.push({ type: 'text', text: guidance })
  messages.splice(0, Infinity, ...messages.flatMap((message, at) => withBlocks(message, blocks.get(ids[at]))))
}

/** A command arrives as its template, filled in and unmarked. Of that, only its arguments are the user's words. */
function wordsIn(text, location) {
  for (const template of templatesIn(location)) {
    const pieces = template.trim().split(PLACEHOLDER)
    const fixed = pieces.filter((_, at) => at % 2 === 0)
    if (!fixed.join('').trim() || !text.startsWith(fixed[0].trimEnd())) continue
    if (!fixed.every((piece) => text.includes(piece.trim()))) continue
    const isPlain = pieces.length === 1 || (pieces.length === 3 && pieces[1] === '$ARGUMENTS')
    const typed = isPlain ? text.slice(fixed[0].length, text.length - (fixed[1] ?? '').length) : ''
    return { said: [typed.trim()], context: [text] }
  }
  return { said: [text] }
}

/** The templates of the commands in Markdown files and in settings. OpenCode tells a plugin only their names. */
function templatesIn({ directory, project }) {
  const folders = foldersUp(directory, project.directory)
  const homes = [SETTINGS_FOLDER, ...folders.map((one) => join(one, '.opencode'))]
  const files = homes.flatMap((home) => ['command', 'commands'].flatMap((name) => matching('**/*.md', join(home, name))))
  const settings = [...homes, ...folders].flatMap((home) => matching('opencode.json{,c}', home))
  return [...files.map((file) => readFileSync(file, 'utf8').replace(/^---\r?\n.*?\n---/s, '')), ...settings.flatMap(definedIn)]
}

function definedIn(file) {
  try {
    const { command, commands } = Bun.JSONC.parse(readFileSync(file, 'utf8'))
    return Object.values({ ...command, ...commands }).map(({ template }) => String(template ?? ''))
  } catch {
    return [] // OpenCode takes no command from it either
  }
}

/** A message with our blocks: before a user's words, or in a message of their own after the tools' results. */
function withBlocks(message, blocks) {
  if (!blocks) return message
  const ours = blocks.map((text) => ({ type: 'text', text }))
  if (message.role === 'user') return { ...message, content: [...ours, ...message.content] }
  return [message, { role: 'user', content: ours }]
}

function stored({ id, type: role, content, error }) {
  if (role === 'user') return { id, role }
  if (role !== 'assistant') return []
  const tools = content.filter(({ type }) => type === 'tool').map(toolOf)
  return { id, role, text: textIn(content), tools, interrupted: error?.type === 'aborted' }
}

/** A tool's run in the shape that version 1 gives it. */
function toolOf({ name, state }) {
  const output = typeof state.content === 'string' ? state.content : textIn(state.content)
  return { name, state: { ...state, output, error: state.error?.message } }
}

/** A model's address, and what tells its account from another. */
async function serverOf(ctx, { providerID, id }) {
  const { settings } = (await ctx.model.list()).data.find((one) => one.providerID === providerID && one.id === id) ?? {}
  const login = await ctx.integration.connection.active(providerID)
  return [settings?.baseURL, [settings?.apiKey, login?.id ?? login?.name]]
}

/** One answer, from the small model of the session's own provider if it has one. */
async function complete(ctx, request) {
  const { provider: providerID, model, digest } = request.route
  const [, account] = await serverOf(ctx, { providerID, id: model })
  if (digestOf(account) !== digest) throw new Error('OpenCode is on another account than the session was')
  const models = (await ctx.model.list()).data.filter((one) => one.providerID === providerID && one.enabled)
  models.sort((one, other) => other.time.released - one.time.released)
  const id = request.cheap_model || smallAmong(models) || model
  // This call takes no system prompt, and reports no usage.
  const question = { prompt: `${request.system}\n\n${request.prompt}`, model: { providerID, id } }
  const { text } = await (ctx.experimental?.generate ?? ctx.generate).text(question, { signal: deadline(request) })
  return { text }
}
