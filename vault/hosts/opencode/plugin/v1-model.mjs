// Lending OpenCode 1's model to the engine. A plugin reaches it only through a session, so each call has its own.

import { once } from 'node:events'

import { Stopped } from './engine.mjs'
import { smallAmong } from './folder.mjs'
import { deadline } from './memory.mjs'

// The engine's request for each session of ours. A folder may be opened anew while one of them runs.
const requests = new Map()
const underWay = new Set()

export class Lender {
  smallModel // the user's `small_model`, as PROVIDER/MODEL
  #client
  #textOf
  #providers

  constructor(client, textOf) {
    this.#client = client
    this.#textOf = textOf
  }

  /** The request that a session was made for, if it is one of ours. It gets no memory and teaches nothing. */
  requestOf(sessionID) {
    return requests.get(sessionID)
  }

  /** A model's address, and what tells its account from another. */
  async serverOf({ providerID, id }) {
    const { options, key, models } = (await this.#provider(providerID)) ?? {}
    return [options?.baseURL ?? models?.[id]?.api?.url, [key, options?.apiKey]]
  }

  /** One answer, from the small model of the session's own provider if it has one. */
  complete(request) {
    const call = { lender: this, closing: new AbortController() }
    const late = AbortSignal.any([deadline(request), call.closing.signal])
    const asked = this.#choose(request).then((model) => this.#ask(request, model, late))
    call.answer = asked.finally(() => underWay.delete(call))
    underWay.add(call)
    return call.answer
  }

  /** Ends the calls that are under way, so that none of our sessions is left in OpenCode's store. */
  async stop() {
    const calls = [...underWay].filter(({ lender }) => lender === this)
    for (const { closing } of calls) closing.abort(new Stopped('OpenCode is closing'))
    await Promise.allSettled(calls.map(({ answer }) => answer))
  }

  async #provider(providerID) {
    this.#providers ??= (await this.#client.config.providers({ throwOnError: true })).data.providers
    return this.#providers.find(({ id }) => id === providerID)
  }

  async #choose({ cheap_model: named, route: { provider, model } }) {
    const models = Object.values((await this.#provider(provider))?.models ?? {})
    models.sort((one, other) => String(other.release_date).localeCompare(one.release_date))
    const set = this.smallModel?.startsWith(`${provider}/`) && this.smallModel.slice(provider.length + 1)
    return { providerID: provider, modelID: named || set || smallAmong(models) || model }
  }

  async #ask(request, model, late, isRetry) {
    const { session } = this.#client
    late.throwIfAborted()
    // As a child it is not listed, titled or shared.
    const body = { parentID: request.route.session, title: 'memvault' }
    const path = { id: (await session.create({ body, throwOnError: true })).data.id }
    requests.set(path.id, request)
    const parts = [{ type: 'text', text: request.prompt }]
    const question = { model, system: request.system, tools: { '*': false }, parts }
    let answer
    try {
      late.throwIfAborted()
      const tooLate = once(late, 'abort').then(() => late.throwIfAborted())
      answer = (await Promise.race([session.prompt({ path, body: question, throwOnError: true }), tooLate])).data
    } finally {
      // OpenCode would try a failing provider again without end.
      if (!answer) session.abort({ path }).catch(() => {})
      await session.delete({ path })
      requests.delete(path.id)
    }
    const { error, finish, tokens } = answer.info
    // OpenCode cuts every call short as it closes a folder, which is no fault of the model's.
    if (error?.name === 'MessageAbortedError' && !isRetry) return this.#ask(request, model, late, true)
    if (error) throw new Error(`${model.modelID} (harness_model names another): ${error.data?.message ?? error.name}`)
    return {
      text: this.#textOf(answer),
      truncated: finish === 'length',
      input_tokens: tokens.input + tokens.cache.read + tokens.cache.write,
      output_tokens: tokens.output + tokens.reasoning,
    }
  }
}
