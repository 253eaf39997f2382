// Reading and making OpenCode's messages, each of which is `{info, parts}`.

import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, isAbsolute, join } from 'node:path'

import { foldersUp, toolRun } from './memory.mjs'

const isText = (part) => part.type === 'text' && !part.ignored
const joined = (parts) => parts.map((part) => part.text).join('\n')

export const textOf = (message) => joined(message?.parts.filter(isText) ?? [])

/** What the user typed, and what OpenCode added: attached files, or the template of the `command` that they typed. */
export function wordsIn(parts, command) {
  const isTyped = (part) => !part.synthetic && !command
  const texts = parts.filter(isText)
  const said = command ? command.arguments : joined(texts.filter(isTyped))
  return { said: [said], context: [joined(texts.filter((part) => !isTyped(part)))] }
}

/** The assistant's latest words. */
export function lastReply(messages) {
  return textOf(messages.findLast((message) => message.info.role === 'assistant' && textOf(message)))
}

/** The finished runs of tools in a message, apart from ours. */
export function runsIn({ parts }, ourTools) {
  return parts.flatMap(({ type, tool, state }) => {
    if (type !== 'tool' || ourTools.has(tool) || !['completed', 'error'].includes(state.status)) return []
    // To OpenCode a command that fails is no error. One that was ended has null for its exit code.
    const failed = state.status === 'error' || ![undefined, 0].includes(state.metadata?.exit)
    return toolRun(tool, state.input, state.error ?? state.output ?? '', failed)
  })
}

/** What our tools answered, unless OpenCode has cleared it since. */
export function ourAnswers(messages, ourTools) {
  const calls = messages.flatMap(({ parts }) => parts).filter((part) => ourTools.has(part.tool))
  return calls.flatMap(({ state }) => (state.output && !state.time?.compacted ? state.output : []))
}

/** A message with our blocks: before a user's words, or in a message of their own after the assistant's tools. */
export function withBlocks(message, blocks) {
  const { info, parts } = message
  const id = `${info.id}_memvault`
  const part = { id, sessionID: info.sessionID, messageID: info.id, type: 'text', synthetic: true }
  const ours = blocks.map((text) => ({ ...part, text }))
  if (info.role === 'user') return [{ info, parts: [...ours, ...parts] }]
  return [message, { info: { id, role: 'user', sessionID: info.sessionID, time: info.time }, parts: ours }]
}

/** The files that OpenCode puts in its system prompt. `patterns` is its `instructions` setting. */
export function instructionFiles({ directory, worktree }, settingsFolder, patterns) {
  const folders = foldersUp(directory, worktree)
  const own = [join(settingsFolder, 'AGENTS.md'), join(homedir(), '.claude', 'CLAUDE.md')].find(existsSync)
  const kinds = ['AGENTS.md', 'CLAUDE.md', 'CONTEXT.md'].map((name) => folders.map((folder) => join(folder, name)))
  const named = patterns.flatMap((pattern) => {
    const path = pattern.replace(/^~(?=\/)/, homedir)
    if (isAbsolute(path)) return matching(basename(path), dirname(path))
    return /^https?:/.test(path) ? [] : folders.flatMap((folder) => matching(path, folder))
  })
  return [own ?? [], kinds.find((paths) => paths.some(existsSync)) ?? [], named].flat()
}

function matching(pattern, cwd) {
  return existsSync(cwd) ? [...new Bun.Glob(pattern).scanSync({ cwd, absolute: true, dot: true })] : []
}
