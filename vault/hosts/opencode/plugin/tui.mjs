// Shows our notices in OpenCode 2's terminal interface. Its server, where the rest runs, can show nothing.

const schema = { type: 'object', properties: { message: { type: 'string' } } }
export const NOTICES = { id: 'memvault', methods: {}, events: { notice: { schema } } }

export default {
  id: 'memvault.notices',
  setup: ({ data, ui }) => data.on('rpc.memvault.notice', (event) => ui.toast.show({ title: 'memvault', ...event.data })),
}
