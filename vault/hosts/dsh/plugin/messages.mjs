// Reading and making DSH's messages.

import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join } from 'node:path'

import { foldersUp, toolRun } from './memory.mjs'

const SOURCE = 'plugin:memvault'
// To DSH a command that fails is no error: its result ends with one of these.
const FAILED_COMMAND = /\[(exit code: \d+|killed by signal: \w+|timed out after \w+)\]\s*$/

export const isHuman = (message) => message.source?.kind === 'user'

export function textOf(holder) {
  const blocks = Array.isArray(holder?.content) ? holder.content : []
  const texts = blocks.map((block) => (block.type === 'text' ? block.text : textOf(block)))
  return texts.filter(Boolean).join('\n')
}

export function ourMessage(text) {
  return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source: { kind: SOURCE } }
}

/** What we injected and what our tools answered. A page that imitates our fence is neither. */
export function ourTexts(messages, toolNames) {
  const calls = new Set()
  const texts = []
  for (const message of messages) {
    for (const block of message.role === 'assistant' ? message.content : []) {
      if (block.type === 'tool-call' && toolNames.has(block.name)) calls.add(block.id)
    }
    if (message.source?.kind === SOURCE || calls.has(message.source?.callId)) texts.push(textOf(message))
  }
  return texts
}

/** The assistant's latest words. */
export function lastReply(messages) {
  return textOf(messages.findLast((message) => message.role === 'assistant' && textOf(message)))
}

/** The paths of the instruction files, such as AGENTS.md, that DSH has put among the messages. */
export function instructionFiles(messages, workspace) {
  const changes = messages.flatMap(({ source }) => (source?.kind === 'agent-instructions' && source.changes) || [])
  if (!changes.length) return []
  const root = foldersUp(workspace).find((folder) => existsSync(join(folder, '.git'))) ?? workspace
  const home = process.env.DSH_HOME ?? ''
  return changes.map(({ path }) => (/^[~$]/.test(path) ? path.replace('$DSH_HOME', () => home) : join(root, path)))
}

/** A session event as the engine's message, if it is part of the conversation. `calls` has the tool calls by id. */
export function spoken({ type, data }, calls) {
  if (type === 'user/message' && isHuman(data)) return { role: 'user', content: textOf(data) }
  if (type === 'assistant/message') return { role: 'assistant', content: textOf(data.message) }
  if (type !== 'tool/result') return
  const { message } = data
  const call = calls.get(message.source?.callId)
  const output = textOf(message)
  const isError = [message, ...message.content].some((holder) => holder.isError)
  return call && toolRun(call.name, parsed(call.arguments), output, isError || FAILED_COMMAND.test(output.slice(-80)))
}

function parsed(json) {
  try {
    return JSON.parse(json)
  } catch {
    return json // the model's mistake, which the tool has reported
  }
}
