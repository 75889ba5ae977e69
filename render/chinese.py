"""The views' words in Simplified Chinese."""

from collections.abc import Sequence

from peerturn.machines.progress import Action

NAMES = {
    # Machines
    "grant": "授权",
    "revision": "修订",
    "turn": "轮次",
    "result": "结果",
    # States
    "allowed": "已允许",
    "revoked": "已撤销",
    "lapsed": "已失效",
    "pending": "待入队",
    "admitted": "已入队",
    "superseded": "已被取代",
    "cancelled": "已取消",
    "queued": "排队中",
    "running": "运行中",
    "saved-output": "输出已保存",
    "interrupting": "中断中",
    "completed": "已完成",
    "published": "已发布",
    "failed": "失败",
    "read": "已读",
    "consumed": "已处理",
    # Decisions
    "adopt": "采纳",
    "defer": "暂缓",
    "reject": "拒绝",
    "no_change": "无需更改",
    # Relations of an input
    "responds_to": "回应",
    "revises": "修订",
    "uses": "使用",
}

ACTIONS = {
    Action.ASK_AGAIN: "请求方从开放的来源发送新请求",
    Action.RESTORE_ROUTE: "运维人员运行 verify 并从备份恢复返回路径",
    Action.RESTORE_IDENTITY: "所有者恢复该会话原来的连接",
    Action.LIST_EXECUTOR: "宿主重新登记该会话的执行器",
    Action.CONNECT: "所有者重新连接该会话",
    Action.DISCONNECT_TWIN: "所有者断开同一线程上的另一个会话",
    Action.ALLOW: "所有者可以重新允许此来源",
    Action.WORK: "宿主的工作进程处理队列",
    Action.WAIT: "等待模型完成当前轮次",
    Action.FORCE_STOP: "执行器确认停止，或由所有者强制停止",
    Action.RECOVER: "宿主运行 recover",
    Action.RETRY: "请求方重试同一操作",
    Action.REVISE: "请求方可以修订请求以获得新的轮次",
    Action.READ: "请求方读取结果",
    Action.CONSUME: "请求方核对结果并确认已处理",
}


def next_step(actions: Sequence[Action]) -> str:
    return "；然后".join(ACTIONS[action] for action in actions) + "。" if actions else ""


PHRASES = {
    # Headings and labels
    "Collaboration requests": "协作请求",
    "Allow this source": "允许此来源",
    "Revoke": "撤销",
    "Conclusion awaiting requester": "结论待请求方读取",
    "Read by requester": "请求方已读",
    "Consumed by requester": "请求方已处理",
    "Collaborator": "协作者",
    "Owner": "所有者",
    "Acceptance": "验收标准",
    "Age": "时长",
    "Cancellation": "取消",
    "Conclusion": "结论",
    "Constraints": "约束",
    "Context": "背景",
    "Conversation": "会话",
    "Decision": "决定",
    "Detail": "详情",
    "Digest": "哈希值",
    "Earlier conclusion": "历史结论",
    "From": "发起方",
    "Grants": "授权",
    "ID": "编号",
    "Inputs": "输入",
    "Key": "键",
    "Open sources": "开放的来源",
    "Opened": "开放时间",
    "Original request": "原始请求",
    "Purpose": "目的",
    "Reason": "理由",
    "Reply": "回复",
    "Request": "请求",
    "Requester": "请求方",
    "Result": "结果",
    "Return requirement": "返回要求",
    "Rev": "修订",
    "Revisions": "修订记录",
    "Source": "来源",
    "Timeline": "时间线",
    "To": "接收方",
    "Turn": "轮次",
    "Request {id}": "请求 {id}",
    "History: {state}": "历史：{state}",
    "These {n}: ": "以上 {n} 项：",
    "none": "无",
    "not allowed": "未允许",
    "page {n}": "第 {n} 页",
    "recovered": "已恢复",
    "revision {n}": "第 {n} 版",
    "{state}, to an earlier identity": "{state}（针对先前的身份）",
    "{n} in progress": "{n} 项进行中",
    "{n} queued": "{n} 项排队中",
    "{n} pending": "{n} 项待入队",
    "{n} to recover": "{n} 项待恢复",
    "{n} failed": "{n} 项失败",
    "{n} answered": "{n} 项已答复",
    "{n}d": "{n}天",
    "{n}h": "{n}小时",
    "{n}m": "{n}分",
    "{n}s": "{n}秒",
    # Whether a conversation can receive
    "can receive": "可以接收",
    "cannot receive: {reason}": "无法接收：{reason}",
    "it is a group conversation": "这是群组会话",
    "it has a Goal of its own": "它有自己的目标",
    "its executor is not listed": "执行器未登记",
    "it is disconnected": "已断开连接",
    "another conversation has its thread": "另一个会话占用了同一线程",
    # What blocks a request
    "Its source is closed.": "来源已关闭。",
    "Its return route is missing or altered.": "返回路径缺失或被改动。",
    "The conversation's identity has changed.": "会话的身份已改变。",
    "The conversation's executor is not listed.": "会话的执行器未登记。",
    "The conversation is disconnected.": "会话已断开连接。",
    "Another connected conversation has the same thread.": "另一个已连接的会话使用同一线程。",
    "The grant is revoked.": "授权已撤销。",
    "The queue is full.": "队列已满。",
    "The queue was full, and now has room.": "队列先前已满，现已有空位。",
    "Waiting behind {turn}.": "排在 {turn} 之后。",
    "The process that held the running Turn is gone.": "运行当前轮次的进程已退出。",
    "The Turn is being stopped.": "轮次正在停止。",
    "Its answer is saved, and not yet published.": "回答已保存，尚未发布。",
    "Its Turn failed.": "轮次失败。",
    # Why a Turn failed
    "its source closed": "来源已关闭",
    "return route altered": "返回路径不符",
    "could not receive": "会话无法接收",
    "grant revoked": "授权已撤销",
    "executor error": "执行器出错",
    "its process was lost": "进程已退出",
    "stopped by the owner": "被所有者停止",
    "invalid answer": "回答无效",
    "result not stored": "结果写入失败",
    "provider outage": "模型服务中断",
    "ran out of time": "运行超时",
    "worker shut down": "工作进程已关闭",
    "deadline passed": "已过截止时间",
    # Empty states, and what is left out
    "No conversation is connected yet. Begin with one that you have open:": (
        "尚未连接任何会话。先连接一个已打开的会话："
    ),
    "No requests yet.": "暂无请求。",
    "Nothing matches.": "没有匹配的请求。",
    "There is nothing on this page.": "本页没有内容。",
    "No source is allowed to ask. To see which could be:": "尚未允许任何来源。查看可允许的来源：",
    "No source is open. A requester opens one before it can be allowed:": (
        "没有开放的来源。请求方须先开放来源，才能获得允许："
    ),
    "No events. Allowing a source or saying something adds one.": (
        "没有事件。允许来源或发送消息后即会产生事件。"
    ),
    "No Turns here. To queue one of your own:": "这里没有轮次。发送你自己的消息：",
    "No executor is listed:": "尚未登记执行器：",
    "Showing {n} of {total:,} conversations, unfinished work first. For more:": (
        "共 {total:,} 个会话，显示其中 {n} 个，有未完成工作的在前。查看更多："
    ),
    "Not everything is shown. For more:": "未全部显示。查看更多：",
    "Older finished work is left out. For more:": "更早结束的工作未显示。查看更多：",
    "It has more grants:": "还有更多授权：",
    "Earlier events are left out. For more:": "更早的事件未显示。查看更多：",
    "Later events are left out. For more:": "之后的事件未显示。查看更多：",
    "Earlier Turns are left out. For more:": "更早的轮次未显示。查看更多：",
    "Watching · Ctrl-C quits": "监视中 · 按 Ctrl-C 退出",
    "Lines below: {n} · Ctrl-C quits": "还有 {n} 行 · 按 Ctrl-C 退出",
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
    # What a command did
    "{source} may now ask {session}.": "已允许 {source} 向 {session} 发送请求。",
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
    "It waits until the conversation is connected again:": "会话重新连接后才会运行：",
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
