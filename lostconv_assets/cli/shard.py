"""`lostconv shard`: checks the launch, then runs the sharding job."""

from typing import Any

from lostconv_assets.cli.estimates import print_estimates
from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.cli.terminal import err, out
from lostconv_assets.config.file import load_config
from lostconv_assets.defs.instance import open_instance
from lostconv_assets.defs.launches import execute_sharding
from lostconv_assets.home import Home
from lostconv_assets.runner.specification import RunSpec
from lostconv_assets.runner.summaries import describe_spending
from lostconv_assets.sharding.options import parse_shard_options
from lostconv_assets.sharding.shard_run import ShardRun
from lostconv_assets.text import plain


def shard(dry_run: bool, **flags: Any) -> int:
    (asked, options), config = parse_shard_options(flags), load_config()
    spec = RunSpec(options=options.anchored(config.folder), config=config, home=Home.from_environment())
    run = ShardRun(asked, spec, TerminalWatcher())
    estimates, budget = run.estimates(), run.launch.budget.limit_usd
    if dry_run:
        print_estimates(estimates, budget, out)
        if not any(each.roles for each in estimates.values()):
            out.print("There is nothing to pay for.")
        return 0
    if any(role.cost_usd for each in estimates.values() for role in each.roles.values()):
        print_estimates(estimates, budget, err)
    with open_instance(run.launch.home) as instance:
        execute_sharding(run, instance)
    _print_yield(run)
    run.launch.watcher.say(describe_spending(run))
    if run.shortfall:
        run.launch.watcher.warn(run.shortfall)
    return 1 if run.shortfall or not run.n_kept else 0


def _print_yield(run: ShardRun) -> None:
    place = f", in {run.asked.out}" if run.asked.out and run.n_kept else ""
    out.print(plain(f"Kept {run.n_kept:,} of {len(run.candidates):,} instructions{place}."))
    for (verdict, reason), count in sorted(run.counts.items()):
        out.print(f"{count:>7,}  {verdict}: {reason}")
    out.print(plain(f"Each verdict, with its reason: {run.report_path}"), soft_wrap=True)
