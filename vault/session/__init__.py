"""An agent's session with a vault. `session.Session` is the way in; the other modules are its parts."""
