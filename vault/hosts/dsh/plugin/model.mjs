// Lending DSH's model to the engine, so that no second key is needed.

import { deadline, digestOf } from './memory.mjs'
import { ourMessage } from './messages.mjs'

const DEEPSEEK = 'deepseek-official'

/** The provider and model that an agent talks to, with the server and the key that DSH's settings give it. */
export function routeOf(ctx, agent) {
  const choices = [agent?.session.requestHeader()?.config, agent?.options]
  const { provider, model } =
    choices.find((choice) => choice?.model) ?? ctx.get('agentDefaultModel')?.currentSelection() ?? {}
  if (!model) return
  const { settingsNs, settingsPath } = ctx.llm.listConfigurableProviders?.().find((one) => one.provider === provider) ?? {}
  const profile = settingsPath?.reduce((section, key) => section?.[key], ctx.get('settings')?.get?.(settingsNs))
  const usual = provider === DEEPSEEK ? { baseURL: process.env.DEEPSEEK_BASE_URL, apiKeyEnv: 'DEEPSEEK_API_KEY' } : {}
  const key = process.env[profile?.apiKeyEnv ?? usual.apiKeyEnv]
  return { provider, model, url: profile?.baseURL ?? usual.baseURL, digest: digestOf([process.env.DSH_HOME, key]) }
}

/** DeepSeek's Flash model. Of another provider's prices DSH knows nothing, so there it is the session's model. */
async function cheapModel(ctx, { provider, model }) {
  if (provider !== DEEPSEEK || model.includes('flash')) return model
  return (await ctx.llm.listModels(provider)).find(({ id }) => id.endsWith('flash'))?.id ?? model
}

/** One answer, with thinking off where the model allows that. */
export async function complete(ctx, request) {
  const { provider } = request.route
  const model = request.cheap_model || (await cheapModel(ctx, request.route))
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
