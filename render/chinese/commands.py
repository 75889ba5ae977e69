"""What the commands ask and report."""

PHRASES = {
    # Questions
    "Allow this source?": "允许此来源？",
    "Its requests will run in this conversation, with the history, workspace and tools "
    "that it has now, until you revoke the grant or the source closes.": (
        "它的请求将在此会话中运行，使用该会话现有的历史、工作区和工具，直到你撤销授权或来源关闭。"
    ),
    "Close source {source} for good?": "永久关闭来源 {source}？",
    "End Goal {goal} for good?": "永久结束目标 {goal}？",
    "Nothing was changed.": "未作任何更改。",
    "In a script, add --yes.": "在脚本中请加上 --yes。",
    "Which conversation? (0 for none)": "选择哪个会话？（0 表示不选）",
    "Erase {session}, with every message and answer in it?": "抹除 {session} 及其全部消息和回答？",
    # Codex's threads
    "Codex has no thread yet. Begin one with `codex`.": "Codex 还没有线程。先运行 `codex`。",
    "Codex has no threads here, so it does not know this one.": (
        "Codex 在这里没有任何线程，因此无法确认此线程。"
    ),
    "To connect the first, or another:": "连接第一个或其他线程：",
    "connected as {name}": "已连接为 {name}",
    "no message yet": "暂无消息",
    # What a command did
    "No source is waiting. To see those that could be allowed:": (
        "没有来源在等待。查看可允许的来源："
    ),
    "{source} is no longer waiting. It can still be allowed.": "已忽略 {source}，之后仍可允许它。",
    "Request {id} is dismissed.": "已忽略请求 {id}。",
    "The answer to {id} is published.": "{id} 的回答已发布。",
    "{session} is erased.": "已抹除 {session}。",
    "{session} is no longer paused.": "{session} 已恢复运行。",
    "{session} was not paused.": "{session} 并未暂停。",
    "{source} may now ask {session}, with {budget}.": (
        "已允许 {source} 向 {session} 发送请求，{budget}。"
    ),
    "{source} may no longer ask {session}.": "{source} 不能再向 {session} 发送请求。",
    "{source} was never allowed to ask {session}.": "{source} 从未获准向 {session} 发送请求。",
    "Turn {turn} is {state}.": "轮次 {turn}：{state}。",
    "Turn {turn} is stopped.": "轮次 {turn} 已停止。",
    "Turn {turn} is being stopped.": "轮次 {turn} 正在停止。",
    "Turn {turn} had already ended as {state}.": "轮次 {turn} 早已结束：{state}。",
    "Turn {turn} had failed. Its saved answer will not be published.": (
        "轮次 {turn} 早已失败，其已保存的回答不会再发布。"
    ),
    "If its executor never confirms:": "如果执行器始终不确认：",
    "To see which sources could be allowed to ask it:": "查看可允许的来源：",
    "Its identity has changed, so earlier grants do not cover it:": (
        "它的身份已改变，先前的授权不再适用："
    ),
    "Source {source} is open.": "来源 {source} 已开放。",
    "Source {source} is closed.": "来源 {source} 已关闭。",
    "A conversation's owner can now allow it:": "会话的所有者现在可以允许它：",
    "Goal {goal} has ended, and its sources are closed.": "目标 {goal} 已结束，其来源均已关闭。",
    "Waiting for {request}": "正在等待 {request}",
    "Still under way after {n:g} seconds.": "{n:g} 秒后仍在进行。",
    "Turn {turn} had lost its process, and is now {state}.": (
        "轮次 {turn} 的进程已退出，现在的状态：{state}。"
    ),
    "Published the saved answer to {request}.": "已发布 {request} 已保存的回答。",
    "Nothing to recover. To see what is blocked:": "没有可恢复的内容。查看受阻的请求：",
    "Verifying": "正在校验",
    "The store is sound.": "存储完好。",
    "Problems: {n:,}. Restore the store from a backup.": "发现 {n:,} 个问题。请从备份恢复存储。",
    "Counting": "正在统计",
    "Pruning": "正在清理",
    "Would delete {requests} and {turns} that finished before {at}.": (
        "将删除 {at} 之前结束的 {requests}和 {turns}。"
    ),
    "Deleted {requests} and {turns} that finished before {at}.": (
        "已删除 {at} 之前结束的 {requests}和 {turns}。"
    ),
    "{n:,} request": "{n:,} 个请求",
    "{n:,} requests": "{n:,} 个请求",
    "{n:,} human Turn": "{n:,} 个人工轮次",
    "{n:,} human Turns": "{n:,} 个人工轮次",
}
