"""`peerturn acp`: an editor starts it in its agent's place."""

from pathlib import PurePath

import click

from peerturn.cli.context import Options, needing_extra


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, metavar="-- AGENT...")
@click.pass_obj
def acp(options: Options, command: tuple[str, ...]) -> None:
    """Let peers ask an agent in your editor.

    AGENT is the command of any agent that speaks the Agent Client Protocol, such as
    claude-agent-acp or gemini --acp. Have the editor start this in its place. Each session that
    you open is then connected until you close it.

    A request that you allow reaches the agent with the authority of your own prompts. The
    permissions that it asks for are declined, but it can do whatever the agent's mode and its own
    allow rules let it do without asking.
    """
    import asyncio  # Late, as below, since --help imports every command.

    if status := asyncio.run(_relay(options, command)):
        raise click.ClickException(
            f"{command[0]} ended with status {status}. Run it by itself to see why."
        )


async def _relay(options: Options, command: tuple[str, ...]) -> int | None:
    """The agent's exit status, if it was the first to leave."""
    import asyncio
    import logging
    import signal

    from peerturn.relay.acp import processes

    async with processes.editor() as editor, processes.agent(command) as (process, agent):
        # Late, so that the agent starts up meanwhile.
        from peerturn.cli.relaying import lazy_store
        from peerturn.cli.work_log import TerminalLines

        with needing_extra("acp"):
            from peerturn.relay.acp.proxy import Proxy

        trouble = TerminalLines()
        trouble.setLevel(logging.WARNING)  # It would put news on stdout, which is the editor's.
        logging.getLogger("peerturn").addHandler(trouble)
        proxy = Proxy(editor, agent, lazy_store(options), PurePath(command[0]).name)
        relaying = asyncio.create_task(proxy.run())
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, relaying.cancel)
        await asyncio.wait([relaying])
    return process.returncode if not relaying.cancelled() and relaying.result() else None
