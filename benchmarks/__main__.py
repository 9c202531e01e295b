"""`python -m benchmarks [SUITE] [--quick] [--json]`."""

import pkgutil
from importlib import import_module

import click

from benchmarks import suites


class _SuiteGroup(click.Group):
    """Lists the modules in `suites`, and imports only the requested one."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(suites.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{suites.__name__}.{cmd_name}").main
        return command


@click.group(cls=_SuiteGroup, invoke_without_command=True, subcommand_metavar="SUITE [ARGS]...")
@click.pass_context
def main(context: click.Context) -> None:
    """Run a suite of benchmarks. Each takes --quick and --json."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
