// Lending OpenCode's model to the engine. A plugin reaches it only through a session, so each call has its own.

import { once } from 'node:events'

import { Stopped } from './engine.mjs'
import { deadline } from './memory.mjs'
import { textOf } from './messages.mjs'

// Those that OpenCode itself picks for small jobs, in its order.
const SMALL_FAMILIES = ['gemini-flash', 'gpt-nano', 'claude-haiku']

/** The engine's request for each session of ours. Such a session gets no memory and teaches nothing. */
export const borrowing = new Map()
const refused = new Set()
const underWay = new Set()

/** One answer, from the small model where there is one and the account may use it. */
export function complete(client, request) {
  const call = { directory: request.route.directory, closing: new AbortController() }
  const late = AbortSignal.any([deadline(request), call.closing.signal])
  call.answer = askCheaply(client, request, late).finally(() => underWay.delete(call))
  underWay.add(call)
  return call.answer
}

/** Ends a folder's calls that are under way, so that none of our sessions is left in OpenCode's store. */
export async function stopBorrowing(directory) {
  const calls = [...underWay].filter((call) => call.directory === directory)
  for (const { closing } of calls) closing.abort(new Stopped('OpenCode is closing'))
  await Promise.allSettled(calls.map(({ answer }) => answer))
}

async function askCheaply(client, request, late) {
  const small = await smallModel(client, request)
  const key = JSON.stringify(small)
  if (!small || refused.has(key)) return ask(client, request, request.route.model, late)
  return ask(client, request, small, late).catch(async () => {
    const reply = await ask(client, request, request.route.model, late)
    refused.add(key)
    return reply
  })
}

async function smallModel(client, { cheap_model: named, route }) {
  const { providerID } = route.model
  if (named) return { providerID, modelID: named }
  if (route.small) return { providerID: route.small.split('/')[0], modelID: route.small.replace(/^[^/]*\//, '') }
  const { data } = await client.config.providers({ throwOnError: true })
  const models = Object.values(data.providers.find(({ id }) => id === providerID)?.models ?? {})
  models.sort((one, other) => String(other.release_date).localeCompare(one.release_date))
  const [found] = SMALL_FAMILIES.flatMap((name) => models.filter(({ family }) => family === name))
  return found && { providerID, modelID: found.id }
}

async function ask(client, request, model, late, isRetry) {
  late.throwIfAborted()
  // As a child it is not listed, titled or shared.
  const body = { parentID: request.route.session, title: 'memvault' }
  const path = { id: (await client.session.create({ body, throwOnError: true })).data.id }
  borrowing.set(path.id, request)
  const parts = [{ type: 'text', text: request.prompt }]
  const question = { model, system: request.system, tools: { '*': false }, parts }
  let answer
  try {
    late.throwIfAborted()
    const tooLate = once(late, 'abort').then(() => late.throwIfAborted())
    answer = (await Promise.race([client.session.prompt({ path, body: question, throwOnError: true }), tooLate])).data
  } finally {
    // OpenCode would try a failing provider again without end.
    if (!answer) client.session.abort({ path }).catch(() => {})
    await client.session.delete({ path })
    borrowing.delete(path.id)
  }
  const { error, finish, tokens } = answer.info
  // OpenCode cuts every call short as it closes a folder, which is no fault of the model's.
  if (error?.name === 'MessageAbortedError' && !isRetry) return ask(client, request, model, late, true)
  if (error) throw new Error(error.data?.message ?? error.name)
  return {
    text: textOf(answer),
    truncated: finish === 'length',
    input_tokens: tokens.input + tokens.cache.read + tokens.cache.write,
    output_tokens: tokens.output + tokens.reasoning,
  }
}
