// The hooks of OpenCode 1, where a message is `{info, parts}`.

import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, isAbsolute, join } from 'node:path'

import { within } from './engine.mjs'
import { Folder, SETTINGS_FOLDER, TOOLS, guidance, matching, runOf } from './folder.mjs'
import { foldersUp } from './memory.mjs'
import { Lender } from './v1-model.mjs'

const CLOSING_SECONDS = 10

const isText = (part) => part.type === 'text' && !part.ignored
const joined = (parts) => parts.map((part) => part.text).join('\n')
const textOf = (message) => joined(message?.parts.filter(isText) ?? [])
const toolsIn = ({ parts }) => parts.filter(({ type }) => type === 'tool').map(({ tool, state }) => ({ name: tool, state }))

export async function server(place) {
  const { client, directory } = place
  const lender = new Lender(client, textOf)
  const folder = new Folder(directory, {
    parentOf: async (id) => (await client.session.get({ path: { id }, throwOnError: true })).data.parentID,
    messagesOf: (id) => messagesOf(client, id),
    complete: (request) => lender.complete(request),
    // Standard error would be drawn over OpenCode's screen.
    say(message) {
      client.app.log({ body: { service: 'memvault', level: 'warn', message: `memvault: ${message}` } }).catch(() => {})
      client.tui.showToast({ body: { title: 'memvault', variant: 'info', message } }).catch(() => {})
    },
  })
  const guarded = (hook) => (input, output) => folder.memory.guarded(() => hook(input, output))
  const offer = ({ name, description, parameters }) => {
    const execute = (given, { sessionID }) => folder.call(sessionID, name, given)
    return [name, { description, args: parameters.properties ?? {}, execute }]
  }
  let config = {}
  const hooks = {
    config(given) {
      config = given
      lender.smallModel = given.small_model
    },
    event({ event: { type, properties } }) {
      if (type === 'session.idle') folder.memory.guarded(() => folder.capture(properties.sessionID))
      if (type === 'session.deleted') folder.forget(properties.info.id)
    },
    // From `args` alone, OpenCode makes every argument a required one.
    'tool.definition'({ toolID }, definition) {
      if (TOOLS.has(toolID)) definition.jsonSchema = TOOLS.get(toolID).parameters
    },
    'command.execute.before'(command) {
      folder.session(command.sessionID).command = command
    },
    async 'chat.message'({ sessionID }, { message, parts }) {
      if (lender.requestOf(sessionID)) return
      const session = folder.session(sessionID)
      const words = wordsIn(parts, session.command)
      session.command = undefined
      session.files = instructionFiles(place, config.instructions ?? [])
      await folder.hear(sessionID, message.id, words)
      const model = { providerID: message.model.providerID, id: message.model.modelID }
      folder.follow(sessionID, model, ...(await lender.serverOf(model)))
    },
    'chat.params'({ sessionID, model }, parameters) {
      const request = lender.requestOf(sessionID)
      if (!request) return
      parameters.maxOutputTokens &&= Math.min(parameters.maxOutputTokens, request.max_tokens)
      if (model.capabilities.temperature) parameters.temperature = 0
    },
    'experimental.chat.system.transform'({ sessionID }, { system }) {
      const request = lender.requestOf(sessionID)
      // Our own calls do without OpenCode's 10 KB on how to write code, and without the project's instructions.
      if (request) system.forEach((text, at) => text.includes(request.system) && (system[at] = request.system))
      else if (folder.knows(sessionID)) system.push(guidance)
    },
    // The next messages that we are shown are to be summarised, and a summary must not keep old memory alive.
    'experimental.session.compacting'({ sessionID }) {
      Object.assign(folder.session(sessionID), { isCompacting: true, isCompacted: true })
    },
    'experimental.chat.messages.transform': (_, { messages }) => beforeStep(folder, messages),
  }
  return {
    ...Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, guarded(hook)])),
    tool: Object.fromEntries([...TOOLS.values()].map(offer)),
    'tool.execute.before': ({ tool, sessionID }, { args }) => folder.hold(sessionID, tool, args),
    async dispose() {
      await folder.memory.guarded(() => folder.finish())
      // A borrowed call opens the folder again, and OpenCode exits without closing it a second time.
      await folder.memory.guarded(() => within(CLOSING_SECONDS, lender.stop()))
      await folder.close()
    },
  }
}

async function beforeStep(folder, messages) {
  const last = messages.at(-1)
  if (!folder.knows(last?.info.sessionID)) return
  const session = folder.session(last.info.sessionID)
  if (session.isCompacting) return void (session.isCompacting = false)
  const ours = messages.flatMap(toolsIn).filter(({ name }) => TOOLS.has(name))
  const ids = messages.map(({ info }) => info.id)
  const blocks = await folder.step(last.info.sessionID, ids, {
    lastReply: textOf(messages.findLast((message) => message.info.role === 'assistant' && textOf(message))),
    work: toolsIn(last).flatMap(runOf),
    answers: ours.flatMap(({ state }) => (state.output && !state.time?.compacted ? state.output : [])),
    files: session.files,
  })
  messages.splice(0, Infinity, ...messages.flatMap((one) => withBlocks(one, blocks.get(one.info.id))))
}

async function messagesOf(client, id) {
  const { data } = await client.session.messages({ path: { id }, throwOnError: true })
  const read = (message) => {
    const { id, role, error } = message.info
    return { id, role, text: textOf(message), tools: toolsIn(message), interrupted: error?.name === 'MessageAbortedError' }
  }
  return data.filter(({ info }) => info.summary !== true).map(read)
}

/** What the user typed, and what OpenCode added: attached files, or the template of the `command` that they typed. */
function wordsIn(parts, command) {
  const isTyped = (part) => !part.synthetic && !command
  const texts = parts.filter(isText)
  const said = command ? command.arguments : joined(texts.filter(isTyped))
  return { said: [said], context: [joined(texts.filter((part) => !isTyped(part)))] }
}

/** A message with our blocks: before a user's words, or in a message of their own after the assistant's tools. */
function withBlocks(message, blocks) {
  if (!blocks) return message
  const { info, parts } = message
  const id = `${info.id}_memvault`
  const part = { id, sessionID: info.sessionID, messageID: info.id, type: 'text', synthetic: true }
  const ours = blocks.map((text) => ({ ...part, text }))
  if (info.role === 'user') return [{ info, parts: [...ours, ...parts] }]
  return [message, { info: { id, role: 'user', sessionID: info.sessionID, time: info.time }, parts: ours }]
}

/** The files that OpenCode puts in its system prompt. `patterns` is its `instructions` setting. */
function instructionFiles({ directory, worktree }, patterns) {
  const folders = foldersUp(directory, worktree)
  const own = [join(SETTINGS_FOLDER, 'AGENTS.md'), join(homedir(), '.claude', 'CLAUDE.md')].find(existsSync)
  const kinds = ['AGENTS.md', 'CLAUDE.md', 'CONTEXT.md'].map((name) => folders.map((folder) => join(folder, name)))
  const named = patterns.flatMap((pattern) => {
    const path = pattern.replace(/^~(?=\/)/, homedir)
    if (isAbsolute(path)) return matching(basename(path), dirname(path))
    return /^https?:/.test(path) ? [] : folders.flatMap((folder) => matching(path, folder))
  })
  return [own ?? [], kinds.find((paths) => paths.some(existsSync)) ?? [], named].flat()
}
