// memvault's OpenCode plugin. It only translates between OpenCode and the Python engine, and never fails a turn.
// `memvault install opencode` puts memvault.json beside it, and memory.mjs and engine.mjs from DSH's plugin.

import { server } from './v1.mjs'
import { setup } from './v2.mjs'

// OpenCode 1 calls `server`, and OpenCode 2 `setup`.
export default { id: 'memvault', server, setup }
