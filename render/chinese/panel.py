"""The panel's own phrases."""

PHRASES = {
    # Boxes
    "Conversations": "会话",
    "Sources and grants": "来源与授权",
    "Queue": "队列",
    "Details": "详情",
    "Transcript": "对话记录",
    "Help": "帮助",
    "No source is open.": "没有开放的来源。",
    "No source is waiting.": "没有来源在等待。",
    "None yet. Start one: peerturn codex": "暂无会话。启动一个：peerturn codex",
    "{n:,} conversation": "{n:,} 个会话",
    "{n:,} conversations": "{n:,} 个会话",
    "{n} of {total:,}": "第 {n} 个，共 {total:,} 个",
    # Keys
    "Back": "返回",
    "Cancel": "取消",
    "Allow a waiting source": "允许等待中的来源",
    "Change budget": "调整额度",
    "Close": "关闭",
    "Dismiss": "忽略",
    "Expand": "展开",
    "Quit": "退出",
    "Release": "放行",
    "Resume": "恢复",
    "Say": "发消息",
    "Stop": "停止",
    # Questions
    "Filter: {list}": "筛选：{list}",
    "Say to {name}": "发消息给 {name}",
    "Release this answer to its requester?": "将此回答放行给请求方？",
    "Give up the saved answer of Turn {turn} for good?": "永久放弃轮次 {turn} 已保存的回答？",
    "Stop Turn {turn} for good?": "永久停止轮次 {turn}？",
    "Force Turn {turn} to end? Its executor may still be running it.": (
        "强制结束轮次 {turn}？执行器可能仍在运行它。"
    ),
    "Revoke this grant? Its queued requests fail, and a running one's answer is withheld.": (
        "撤销此授权？排队中的请求将失败，运行中请求的回答将被扣留。"
    ),
    # Help
    "Move": "移动",
    "Decide": "处理",
    "Move in a list, or scroll": "在列表中移动，或滚动",
    "Go to another list": "切换列表",
    "Expand the row": "展开所选的行",
    "Go back, or clear the filter": "返回，或清除筛选",
    "Filter this list": "筛选当前列表",
    "Read the conversation's latest Turns, newest first": "查看会话最近的轮次，新的在前",
    "Allow a source, or change its budget": "允许来源，或调整其额度",
    "Revoke a grant": "撤销授权",
    "Dismiss a waiting source, or a failed request": "忽略等待中的来源或失败的请求",
    "Stop a Turn": "停止轮次",
    "Read a withheld answer, and release it": "阅读被扣留的回答，并放行",
    "Resume a queue that an outage paused": "恢复因服务中断而暂停的队列",
    "Say something to the conversation": "向会话发送消息",
}
