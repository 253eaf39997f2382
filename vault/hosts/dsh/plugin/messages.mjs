// Reading and making DSH's messages.

import { randomUUID } from 'node:crypto'

const SOURCE = 'plugin:memvault'
const TOOL_OUTPUT_CHARS = 20_000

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

/** A session event as a `{role, content}` message, if it is part of the conversation. */
export function spoken({ type, data }) {
  if (type === 'user/message' && isHuman(data)) return { role: 'user', content: textOf(data) }
  if (type === 'assistant/message') return { role: 'assistant', content: textOf(data.message) }
  if (type === 'tool/result') return { role: 'tool', content: textOf(data.message).slice(0, TOOL_OUTPUT_CHARS) }
}
