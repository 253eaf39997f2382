// Lending DSH's model to the engine, so that no second key is needed.

import { deadline } from './memory.mjs'
import { ourMessage } from './messages.mjs'

/** The provider and model that an agent talks to. */
export function routeOf(ctx, agent) {
  const choices = [agent?.session.requestHeader()?.config, agent?.options]
  const { provider, model } =
    choices.find((choice) => choice?.model) ?? ctx.get('agentDefaultModel')?.currentSelection() ?? {}
  return model && { provider, model }
}

/** One answer, with thinking off where the model allows that. */
export async function complete(ctx, request) {
  const { provider } = request.route
  const model = request.cheap_model || request.route.model
  const efforts = (await ctx.llm.resolveModelInfo(provider, model))?.reasoning?.efforts ?? []
  const reply = { text: '' }
  for await (const chunk of ctx.llm.stream({
    provider,
    model,
    system: request.system,
    messages: [ourMessage(request.prompt)],
    maxTokens: request.max_tokens,
    temperature: 0,
    ...(efforts.some(({ id }) => id === 'off') && { reasoningEffort: 'off' }),
    signal: deadline(request),
  })) {
    if (chunk.type === 'text-delta') reply.text += chunk.text
    if (chunk.type === 'usage') {
      reply.input_tokens = (chunk.usage.inputTokens ?? 0) + (chunk.usage.cacheReadTokens ?? 0)
      reply.output_tokens = chunk.usage.outputTokens
    }
    if (chunk.type !== 'finish') continue
    const { kind, failure } = chunk.reason
    if (kind === 'stop' || kind === 'max-tokens') return { ...reply, truncated: kind !== 'stop' }
    throw new Error(failure?.message ?? kind)
  }
  throw new Error('its answer broke off')
}
