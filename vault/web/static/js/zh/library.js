// The library's sentences in Chinese, by the templates that make them. A test checks that every error which can
// reach the page is here, and that each template is still in the library.
//
// `{}` stands for a value. The Chinese takes them by number, and `{0:said}` translates that value too.

export const library = {
  // Bad input
  "A date is written YYYY-MM-DD, such as 2027-03-12, not {}.":
    "日期应写成 YYYY-MM-DD，例如 2027-03-12，而不是 {0}。",
  "A line with only § on it would split the memory in two: add each part by itself.":
    "单独一行的 § 会把记忆分成两条：请分别添加。",
  "A memory's text must be a string.": "记忆的内容必须是文本。",
  "An entry has no {}.": "记忆没有 {0} 这个字段。",
  "An entry takes up to {} {} of up to {} characters each.": "每条记忆的线索、守卫和路径各最多 {0} 条（{1}），每条最多 {2} 个字符。",
  "An entry is a rule, a habit, a note or a hand-off, not {}.": "记忆的类型只能是规则、习惯、笔记或交接，不能是 {0}。",
  "An entry can't be a rule and not be one, and only a rule has guards.": "记忆不能既是规则又不是规则，而且只有规则才能有守卫。",
  "The guard {} is not one command: give a program and its words, such as “git push --force”.": "守卫 {0} 不是一条命令：请写出程序和它的参数，例如“git push --force”。",
  "A guard has at most {} characters: give only the words that matter.": "守卫最多 {0} 个字符：只写关键的词。",
  "{}.md takes no headings, as it is an archive, Hermes's or for hand-offs.": "{0}.md 不使用标题：它是归档、Hermes 的文件或交接文件。",
  "A hand-off belongs to a project: name its file or its workspace.": "交接属于某个项目：请指定它的文件或工作区。",
  "A hand-off belongs to a project: name its folder with --workspace.": "交接属于某个项目：请用 --workspace 指定它的文件夹。",
  "Entry {} has that key already.": "记忆 {0} 已经用了这个键。",
  "An entry's title, tags and other details may take {} bytes.": "标题、标签和其他信息合计不能超过 {0} 字节。",
  "Bad request: {}.": "请求有误：{0}。",
  "Bad value for an entry: {}": "记忆的某个值无效：{0}",
  "Hermes would read this file differently after the change: make it in the file.":
    "这样修改后 Hermes 对文件的解读会不同：请直接在文件里改。",
  "Importance is a whole number from 1 to 10, not {}.": "重要度是 1 到 10 的整数，不能是 {0}。",
  "MEMVAULT_OWNER_IDS overrides the settings file: change or unset it.":
    "环境变量 MEMVAULT_OWNER_IDS 优先于设置文件：请修改或取消它。",
  "That is in {}, which is linked and never written: edit it there.":
    "它在链接的文件 {0} 中，memvault 不会改写：请到那里编辑。",
  "That looks like {}, and memories are plain text that models read. Store where the secret is kept instead. If it is no secret, a person can say so with --not-secret.":
    "这看起来像密钥，而记忆是模型会读到的明文。请改为记下它存放在哪里。如果不是密钥，可以用 --not-secret 确认。",
  "the account has changed": "账户已更换",
  "There is a skill {} already, which is left as it is.": "已经有名为 {0} 的技能，它保持不变。",
  "That would change how the lines around it are read: make this edit in the file.":
    "这会改变前后几行的解读：请直接在文件里改。",
  "That would lose, move or expose the text behind {}: make this edit in the file.":
    "这会丢失、挪动或暴露 {0} 遮盖的内容：请直接在文件里改。",
  "The limit must not be negative.": "数量上限不能是负数。",
  "The memory has {} characters and the limit is {}: split it up.": "这条记忆有 {0} 个字符，上限是 {1}：请拆开。",
  "The memory holds bytes that are not text: pass it as UTF-8.": "记忆中含有非文本的字节：请使用 UTF-8。",
  "The memory is empty: give it some text.": "记忆是空的：请写点内容。",
  "The query has {} characters and the limit is {}.": "查询有 {0} 个字符，上限是 {1}。",
  "The skill {} can't be written as JSON: {}.": "技能 {0} 无法写成 JSON：{1}。",
  "The skill {} {}.": "技能 {0} {1:said}。",
  "has no {}": "缺少{0:said}",
  "has a {} longer than {} characters": "的{0:said}超过了 {1} 个字符",
  "has a whenToUse that is not text": "的 whenToUse 不是文本",
  "needs a name of a-z and 0-9 joined by single hyphens": "的名称只能由 a-z、0-9 和单个连字符组成",
  "repeats an earlier name": "与前面的技能重名",
  "name": "名称",
  "description": "用途",
  "content": "步骤",
  "There is no folder {}: give its full path.": "没有 {0} 这个文件夹：请填写完整路径。",
  "There is no memory file {}: use USER, MEMORY, ARCHIVE or projects/NAME.":
    "没有记忆文件 {0}：请用 USER、MEMORY、ARCHIVE 或 projects/名称。",
  "There is no moment {}: use message, command or error.": "没有 {0} 这种时机：请用 message、command 或 error。",
  "There is no search mode {}: use hybrid, keyword or semantic.":
    "没有 {0} 这种搜索方式：请用 hybrid、keyword 或 semantic。",
  "{} and {} have the same name: rename one.": "{0} 和 {1} 重名：请给其中一个改名。",
  "{}: {} Nothing was imported.": "{0}：{1:said}没有导入任何内容。",
  "{} is a file: name the folder that holds MEMORY.md.": "{0} 是文件：请指定 MEMORY.md 所在的文件夹。",
  "{} is no id: give one from `memvault people`, or PLATFORM:USER_ID.":
    "{0} 不是有效的 ID：请用 `memvault people` 列出的 ID，或 PLATFORM:USER_ID。",
  "{} is no project, as all your other folders lie in it: name the project's own folder, or keep this for everywhere.":
    "{0} 包含你所有的文件夹，不能作为项目：请填写项目自己的文件夹，或把这条存为通用笔记。",

  // What is not there
  "Nothing was learned from past sessions, or that is undone already.": "没有从过往会话中学到内容，或者已经撤销。",
  "No entry has the id {}.": "没有 ID 为 {0} 的记忆。",
  "Several ids start with {}: give more of it.": "有多个 ID 以 {0} 开头：请写得更完整。",
  "That is not among the past sessions any more.": "它已不在过往会话中。",
  "There is no change {}: `memvault log` lists them.": "没有改动 {0}。",
  "There is no entry {} here.": "这里没有记忆 {0}。",
  "There is no entry {}: `memvault list` shows the ids.": "没有记忆 {0}。",
  "There is no entry {}: {}.": "没有记忆 {0}，它可能已被删除。",
  "There is no project file {}.": "没有项目文件 {0}。",
  "There is no session {}: `memvault sessions` lists the latest.": "没有会话 {0}。",
  "There is no skill {}: `memvault skills` lists them.": "没有技能 {0}。",
  "{} is a skill: see `memvault skills`.": "{0} 是技能：请到“技能”页查看。",
  "{} sessions have {} in their id: give more of it.": "有 {0} 次会话的 ID 含有 {1}：请写得更完整。",

  // Undo, reviews and other writers
  "A file was saved just now, and that save stands: try again.": "刚才有文件被保存，以那次保存为准：请重试。",
  "Accepting review {} changed nothing, so there is nothing to take back.":
    "接受待审项 {0} 时没有产生改动，无需撤回。",
  "Adopting changed no file, so there is nothing to undo.": "接管文件夹时没有改动文件，无需撤销。",
  "Another program has held {} for {} s, so nothing was changed. Try again, or end it.":
    "另一个程序已占用 {0} 达 {1} 秒，没有做任何改动。请重试，或结束那个程序。",
  "Another program is running `{}` on this vault; try again later.":
    "另一个程序正在这个记忆库上运行 `{0}`，请稍后再试。",
  "Change {} did not touch entry {}.": "改动 {0} 没有涉及记忆 {1}。",
  "Change {} is not undone.": "改动 {0} 没有被撤销。",
  "Entry {} was changed in the meantime, so it is left as it is now.": "记忆 {0} 在此期间被改动了，所以保持现状。",
  "Entry {} was edited by hand just now, and that edit stands.": "记忆 {0} 刚被手动编辑过，以那次编辑为准。",
  "Entry {} was forgotten since: undo that first.": "记忆 {0} 后来被删除了：请先撤销那次删除。",
  "Entry {} was reworded since: undo that first, or forget the entry.":
    "记忆 {0} 后来被改写了：请先撤销那次改写，或直接删除它。",
  "Later changes have left nothing of change {} to undo, so nothing was changed.":
    "改动 {0} 已被后来的改动完全覆盖，没有可撤销的内容。",
  "Part of entry {} was erased by a purge, so it can't be brought back.":
    "记忆 {0} 有一部分已被彻底清除，无法恢复。",
  "Review {} is not waiting, or its entries have changed: see `memvault review`.":
    "待审项 {0} 已处理，或相关记忆已有改动。",
  "Review {} was neither accepted nor rejected.": "待审项 {0} 既未被接受也未被拒绝。",
  "The files in {} keep changing, so nothing was written. Try again.":
    "{0} 中的文件一直在变，没有写入任何内容。请重试。",
  "The same words of entry {} were changed again since: undo that first.":
    "记忆 {0} 的同一处后来又被改过：请先撤销那次改动。",
  "The skill {} was changed in the meantime, so it is left as it is now.":
    "技能 {0} 在此期间被改动了，所以保持现状。",
  "There is nothing to redo.": "没有可重做的改动。",
  "There is nothing to undo{}.": "没有可撤销的改动。",
  "{} was saved just now: try again.": "{0} 刚被保存过：请重试。",
  "{} {} is undone already.": "这处改动已经撤销过了。",

  // Files
  "Can't erase {}: {}. Delete it by hand.": "无法清除 {0}：{1}。请手动删除。",
  "Can't find the current folder: {}.": "找不到当前文件夹：{0}。",
  "Can't read {}: {}. It is left as it is.": "无法读取 {0}：{1:said}。文件保持原样。",
  "Can't read {}: {}.": "无法读取 {0}：{1:said}。",
  "Can't write to {}: {}.": "无法写入 {0}：{1}。",
  "Can't replace {}: {}. If another program has it open, close that.":
    "无法替换 {0}：{1}。如果别的程序打开了它，请先关闭。",
  "Can't write {}: {}.": "无法写入 {0}：{1}。",
  "Hand edits are not recorded yet. {}": "手动编辑尚未记入历史。{0:said}",
  "Skill {} in {} {}, so it is not used.": "{1} 中的第 {0} 个技能{2:said}，因此没有启用。",
  "The history of {} is damaged, and starts anew: try again.": "{0} 的历史记录已损坏，将重新开始记录：请重试。",
  "it is larger than the limit of {} MiB": "它超过了 {0} MiB 的上限",
  "it is not a regular file": "它不是普通文件",
  "it links to a file that is not there": "它链接到的文件不存在",
  "it passes the limit of {} entries": "它超过了 {0} 条记忆的上限",
  "its headings and bullets pass the limit of {} lines": "它的标题和列表项超过了 {0} 行的上限",
  "{} can't be read: {}.": "无法读取 {0}：{1:said}。",
  "{} has a newer format: upgrade memvault to change this vault.":
    "{0} 的格式较新：升级 memvault 后才能修改这个记忆库。",
  "{} has had its separators or front matter run into the text by a formatter. Its entries still answer; `memvault repair` puts them back.":
    "{0} 的分隔符或文件头被格式化工具并入了正文。记忆仍可使用；`memvault repair` 可以修复。",
  "{} holds git's conflict markers. Both sides answer; `memvault repair` keeps both, or edit the file.":
    "{0} 含有 git 冲突标记。两边的内容都可使用；`memvault repair` 会保留两边，也可以直接编辑文件。",
  "{} holds git's conflict markers. Both sides are read; `memvault repair` merges them.":
    "{0} 含有 git 冲突标记。两边都会读取；`memvault repair` 可以合并。",
  "{} is read-only, so nothing was changed.": "{0} 是只读的，没有做任何改动。",
  "{} was damaged and is rebuilt; see {}.": "{0} 已损坏并已重建；原文件见 {1}。",
  "{} was written by a newer memvault: upgrade to change this vault.":
    "{0} 由更新版本的 memvault 写入：升级后才能修改这个记忆库。",
  "{} would pass the limit of {}, so nothing was changed.": "{0} 将超出上限（{1}），没有做任何改动。",

  // Projects and links
  "There is no file or folder {}.": "没有 {0} 这个文件或文件夹。",
  "{} It is linked: mend that, or run `memvault unlink {}`.":
    "{0:said}它已被链接：请修复，或运行 `memvault unlink {1}`。",
  "{} is for another repository than the one now in {}, so it is not recalled there. If it should be, run `memvault projects --join` with its name in that folder.":
    "{0} 对应的仓库不是 {1} 中现有的那个，所以不会在那里召回。如需召回，请在那个文件夹中运行 `memvault projects --join` 并加上它的名字。",
  "{} is for {}, which is no project, so it is recalled only there and in no folder below: move its entries to MEMORY.md, or correct `workspace:` in its front matter.":
    "{0} 对应的 {1} 不是项目，所以只在那里召回，不含子文件夹：请把记忆移到 MEMORY.md，或更正文件头中的 `workspace:`。",
  "{} is for {}, which is not there: correct `workspace:` in its front matter.":
    "{0} 对应的 {1} 不存在：请更正文件头中的 `workspace:`。",
  "{} names no `workspace:` in its front matter, so it is recalled only in folders of its own name.":
    "{0} 的文件头没有写 `workspace:`，所以只在同名文件夹中召回。",

  // Sync
  "{} has the remote that {}.md names: give it one of its own first.":
    "{0} 的远程仓库正是 {1}.md 所写的那个：请先给它设置自己的远程仓库。",
  "There is no project {}: `memvault projects` lists them.":
    "没有项目 {0}：`memvault projects` 会列出所有项目。",
  "{} refused the push: {}. {}":
    "{0} 拒绝了推送：{1}。{2:said}",
  "Can't sync with {}: {}. {}":
    "无法与 {0} 同步：{1}。{2:said}",
  "Can't reach {}: its folder is not there, as when a disk is not mounted.":
    "无法连接 {0}：文件夹不存在，可能是磁盘没有挂载。",
  "Mend that on the remote, then sync.":
    "请先在远程仓库解决，再同步。",
  "Mend what git names, then run `memvault sync`.":
    "请先解决 git 指出的问题，再运行 `memvault sync`。",
  "Check the server's key, correct ~/.ssh/known_hosts, and run `memvault sync` in a terminal.":
    "请核对服务器的密钥，改正 ~/.ssh/known_hosts，再在终端运行 `memvault sync`。",
  "If you trust its owner, allow it: `git config --global --add safe.directory PATH`.":
    "如果信任它的所有者，请允许访问：`git config --global --add safe.directory PATH`。",
  "If no git is running there, delete that lock file.":
    "如果那里没有 git 在运行，请删除这个锁文件。",
  "Its `--object-format` differs: delete the vault's .git, and join again.":
    "它的 `--object-format` 不同：请删除记忆库的 .git，再重新加入。",
  "Check the server's certificate, and this machine's clock.":
    "请检查服务器的证书和本机的时钟。",
  "Check the URL: the repository must exist, and may be empty.":
    "请检查地址：仓库必须存在，可以是空的。",
  "Git is locked: {}. If no git is running there, delete that lock file.":
    "git 被锁住了：{0}。如果没有 git 在运行，请删除这个锁文件。",
  "Git LFS holds this vault's files, which sync can't send: take them out of LFS.":
    "记忆库的文件由 Git LFS 保管，同步无法发送：请把它们移出 LFS。",
  "Git encrypts this vault with the filter {}, which is not set up here. Unlock the repository, as with `git-crypt unlock`. If it is a bare one, give it with `--git-dir`.":
    "git 用过滤器 {0} 加密这个记忆库，但本机没有设置它。请解锁仓库，例如 `git-crypt unlock`；如果是裸仓库，请用 `--git-dir` 指定。",
  "The remote is encrypted with {}, and this folder is not. Clone the remote with git, unlock it, and run `memvault sync` in the clone.":
    "远程仓库用 {0} 加密，而这个文件夹没有。请用 git 克隆远程仓库，解锁后在克隆中运行 `memvault sync`。",
  "Git passes this vault through the filter {}, which would leave {} in the clear, so nothing was sent. Have .gitattributes give it every .md and .json file of the vault.":
    "git 用过滤器 {0} 处理这个记忆库，但 {1} 会是明文，所以没有发送。请在 .gitattributes 中让它覆盖记忆库的所有 .md 和 .json 文件。",
  "The memory on {} is encrypted with git-crypt. Sync from inside a repository that is unlocked with the same key.":
    "{0} 上的记忆用 git-crypt 加密。请在用同一把密钥解锁的仓库中同步。",
  "This vault was synced through the filter {}, which git no longer gives it. Restore .gitattributes; or, to send it in the clear, run `memvault sync --off` and start again.":
    "这个记忆库此前通过过滤器 {0} 同步，但 git 已不再对它使用。请恢复 .gitattributes；如果要明文发送，请运行 `memvault sync --off` 后重新开始。",
  "{} is no repository for a home folder that holds {}.":
    "{0} 不是包含 {1} 的主文件夹的仓库。",
  "Changes to {} may not be meant, and are not sent until you answer: `memvault review`.":
    "有改动（{0}）可能并非本意，在你答复之前不会发送：`memvault review`。",
  "{} is in no git repository: correct `workspace:` in {}.md instead.":
    "{0} 不在 git 仓库中：请改为修改 {1}.md 里的 `workspace:`。",
  "Entry {} is not a wording that review {} offers to keep.": "条目 {0} 不是审核 {1} 中可以保留的措辞。",
  "Entry {} was purged on another machine, so it can't be brought back.": "条目 {0} 已在另一台电脑上被彻底清除，无法恢复。",
  "A git merge or rebase is under way in the vault: finish or abort it, then sync.":
    "记忆库中有未完成的 git 合并或变基：请先完成或中止，再同步。",
  "Can't sync: {}": "无法同步：{0}",
  "{} holds what looks like {}. Take it out, or vouch: {}.":
    "有技能含有像密钥的内容。请删掉这部分，或确认它不是密钥：{2}。",
  "{} holds what looks like {} in its {}. Take it out, erase the entry with `memvault forget --purge {}`, or vouch: `memvault update {} --not-secret`.":
    "记忆 {3} 含有像密钥的内容。请删掉这部分、彻底清除这条记忆，或在它的详情中确认这不是密钥。",
  "Git has no remote {} any more. Give one: memvault sync URL":
    "git 中已没有远程仓库 {0}。请重新指定：`memvault sync URL`",
  "Not every system can hold a file named {}: rename it, then sync.":
    "并非所有系统都支持文件名 {0}：请改名后再同步。",
  "On {}, {} Nothing was synced: mend it in a plain git clone.":
    "在 {0} 上，{1:said}没有同步：请在普通的 git 克隆中修复。",
  "Other machines kept pushing to {} first. Try again.": "其他电脑一直抢先推送到 {0}。请重试。",
  "Syncing needs git, which is not installed or not on the PATH.": "同步需要 git，但它没有安装或不在 PATH 中。",
  "Syncing was switched off just now.": "同步刚刚被关闭了。",
  "The files in {} keep changing. Try again.": "{0} 中的文件一直在变。请重试。",
  "The sync was interrupted.": "同步被中断了。",
  "This vault is not synced yet. Give a git remote: memvault sync URL":
    "这个记忆库还没有设置同步。请指定 git 远程仓库：`memvault sync URL`",
  "Your other machines erase their copies at their next sync. ": "你的其他电脑会在下次同步时清除各自的副本。",
  "`git {}` failed for {}: {}": "在 {1} 中运行 `git {0}` 失败：{2}",
  "{}Git's history still holds any text that was committed, on the remote and in every clone: change a secret that was in it.":
    "{0:said}已提交的文字仍留在 git 历史中，远程仓库和每个克隆里都有：如果其中有密钥，请更换。",
  "{} holds what looks like {} outside its entries, as in a comment: take it out.":
    "{0} 在记忆之外（例如注释中）含有像密钥的内容：请删掉。",
  "{} on {} has a newer format: upgrade memvault on this machine.":
    "{1} 上的 {0} 格式较新：请升级本机的 memvault。",
  "{} turned this machine away: {}. Check the URL and your credentials, with `memvault sync` in a terminal.":
    "{0} 拒绝了本机：{1}。请在终端运行 `memvault sync`，检查地址和凭据。",

  // Models
  "Search by meaning is limited: {}.": "按含义搜索暂时受限：{0:said}。",
  "Similar entries were not all judged: {}.": "相似的记忆没有全部判断完：{0:said}。",
  "The re-rank failed, so the local order was used: {}.": "重排失败，已改用本地排序：{0:said}。",
  "can't reach the model at a URL that does not start with http:// or https://":
    "模型地址必须以 http:// 或 https:// 开头",
  "can't reach the model at {}{}: {}": "连不上模型 {0}{1}：{2}",
  "it is paused for {} minutes after repeated time-outs": "多次超时，暂停 {0} 分钟",
  "the model failed: {}": "模型出错：{0}",
  "the model gave no `Reply`": "模型没有给出 `Reply`",
  "the model named only memories that it was not shown": "模型选的都是没有提供给它的记忆",
  "the model took longer than {} s": "模型超过 {0} 秒没有答复",
  "the model's key or URL holds characters that can't be sent": "模型的密钥或地址含有无法发送的字符",
  "the model's reply is too long": "模型的回复太长",
  "the model's reply was not the JSON asked for": "模型的回复不是要求的 JSON",
  "the model's reply was {}": "模型的回复不完整，或不是要求的 JSON",
  "the model{}: {}{}": "模型返回错误{0}：{1}{2}",
  "today's budget of {} tokens is spent (`daily_tokens`), so the rest waits for tomorrow or for `memvault learn`":
    "今日 {0} 个 token 的预算（`daily_tokens`）已用完，其余的等明天或运行 `memvault learn`",
  "{} could not be downloaded ({}); where huggingface.co is out of reach, set HF_ENDPOINT to a mirror; `memvault doctor` tries again now":
    "无法下载 {0}（{1}）；连不上 huggingface.co 时，可把 HF_ENDPOINT 设为镜像；运行 `memvault doctor` 会立即重试",
  "{} is being downloaded": "正在下载 {0}",
  "{} is not downloaded and HF_HUB_OFFLINE is set": "{0} 尚未下载，且设置了 HF_HUB_OFFLINE",
  "{} will be downloaded at the first search": "{0} 将在首次搜索时下载",
  "{}{} of {} entries are not embedded yet": "{2} 条记忆中还有一部分尚未建立语义索引",

  // What keeps failing, and its fix
  "Learning failed: {}.": "学习失败：{0:said}。",
  "Learning is paused: {}.": "学习已暂停：{0:said}。",
  "Nothing is learned from {}: {}.": "无法从 {0} 学习：{1:said}。",
  "borrow_model has been switched off": "borrow_model 已关闭",
  "`{}` can't be found": "找不到 `{0}`",
  "it is not certain which provider and account the session used": "无法确定会话用的是哪个服务商和账号",
  "the account has no cheap model": "该账号没有低价模型",
  "Some turns came from no agent's account, so no borrowed model reads them unasked.":
    "有些对话不属于任何智能体的账号，所以借用的模型不会自动读取它们。",
  "Sync is held up. {}": "同步受阻。{0:said}",
  "Sync has failed for days. {}": "同步已连续失败多日。{0:said}",
  "Changes to {} may not be meant, and are not sent until you answer: `memvault review`.":
    "有些改动可能不是你的本意，在你处理“待审”之前不会发送。",
  "Run `memvault doctor`.": "请运行 `memvault doctor`。",
  "Run `memvault learn`, or set llm_url.": "请运行 `memvault learn`，或设置 llm_url。",
  "Raise `daily_tokens` if this is often.": "如果经常这样，请调高 `daily_tokens`。",
  "{}, or set llm_url.": "{0:said}，或设置 llm_url。",
  "Set llm_url.": "请设置 llm_url。",
  "Switch it on": "请开启它",
  "Put it on the PATH": "请把它加入 PATH",
  "Update Claude Code": "请更新 Claude Code",
  "Set harness_model to one that it may use": "请把 harness_model 设为可用的模型",
  "`memvault sync` tries again.": "运行 `memvault sync` 可重试。",
  "Check the remote's address.": "请检查远程地址。",

  // What became of a re-rank
  "failed: {}": "失败：{0:said}",
  "no model is set": "未设置模型",
  "picked {} of {}": "从 {1} 条中选了 {0} 条",
  "skipped, as every plausible entry is sure and fits": "已跳过，候选都很匹配且放得下",
  "skipped, as nothing is plausible": "已跳过，没有可能相关的记忆",
  "skipped, as this model takes too long to start": "已跳过，这个模型启动太慢",
  "switched off": "已关闭",

  // The reasons of reviews
  "A conversation showed other steps for this skill.": "一次对话显示这个技能有不同的步骤。",
  "A model proposes this change.": "模型建议这样修改。",
  "A model proposes to forget this.": "模型建议删除这一条。",
  "A model reworded this entry on one machine, and you deleted it on the other (here and {}). Accept to have it back.":
    "模型在一台电脑上改写了这条记忆，而你在另一台上删除了它（本机和 {0}）。接受即可恢复。",
  "{} “{}”": "{0:said}：“{1}”",
  "A pasted or quoted text said": "一段粘贴或引用的文字说",
  "A save of {} {}; the editor may have held an old copy.": "保存 {0} 时{1:said}，编辑器里可能是旧的副本。",
  "took back recent changes": "冲掉了最近的改动",
  "brought back words that were purged": "带回了已彻底清除的文字",
  "{} Accept to erase them again, for good.": "{0:said}接受则再次彻底清除。",
  "A tool showed": "工具显示",
  "Only the conflict copy {} holds {}.": "只有冲突副本 {0} 中有这些内容。",
  "The assistant said": "智能体说",
  "The user said": "你说",
  "These two say the same thing.": "这两条说的是同一件事。",
  "This entry was reworded here and on {}, and both wordings are kept. Accept to keep only: {}":
    "这条记忆在本机和 {0} 上都被改写，两种写法都已保留。接受则只保留：{1}",
  "This entry was reworded here and on {}. Accept to take the other wording.":
    "这条记忆在本机和 {0} 上都被改写。接受则采用另一种写法。",
  "This entry was reworded on one machine and deleted on the other (here and {}). Accept to delete it.":
    "这条记忆在一台电脑上被改写，在另一台上被删除（本机和 {0}）。接受则删除。",

  // The notes of changes
  "a new fact replaces or repeats an older one": "新的事实取代或重复了旧的",
  "accepted review {}": "接受了待审项 {0}",
  "consolidation": "整理",
  "cues": "线索",
  "forgot everything": "删除了全部记忆",
  "from {}": "来自 {0}",
  "imported skills": "导入了技能",
  "made room for Hermes": "为 Hermes 腾出空间",
  "noted which entries were compared": "记下了已比较过的记忆",
  "perhaps written by Hermes": "可能是 Hermes 写的",
  "redo of change {}": "重做了改动 {0}",
  "repair": "修复",
  "undo of change {}": "撤销了改动 {0}",
};
