// The plugin's half in the browser: a section among DSH's settings that holds the panel.

window.__ModuleLoader__.load({
  id: 'dsh-memvault',
  factory(require) {
    const { createElement: h } = require('react')
    const PANEL = '/memvault/'
    const WORDS = {
      en: { language: 'en', memory: 'Memory', apart: 'Open in a new tab' },
      zh: { language: 'zh', memory: '记忆', apart: '在新标签页中打开' },
    }
    const COLUMN = { display: 'flex', flexDirection: 'column', gap: 8, height: '100%' }
    const LINK = { alignSelf: 'flex-end', color: 'inherit', fontSize: 13 }
    const FRAME = { flex: 1, minHeight: 420, width: '100%', border: '1px solid #8884', borderRadius: 12 }

    function apply(ctx) {
      ctx.effect(() => ctx.locale.register('memvault', WORDS))
      const word = ctx.locale.bind('memvault')
      const Section = () =>
        h(
          'div',
          { style: COLUMN },
          h('a', { href: PANEL, target: '_blank', rel: 'noopener', style: LINK }, word('apart')),
          h('iframe', { src: PANEL, title: 'memvault', lang: word('language'), style: FRAME }),
        )
      const section = { name: 'settings.section', id: 'memvault', order: 30, label: () => word('memory') }
      ctx.slots.inject(section.name, () => ctx.slots.register(section, Section))
    }

    return { inject: ['slots', 'locale'], apply }
  },
})
