"""One partition a model."""

from collections.abc import Iterable

import dagster as dg

from lostconv_assets.config.file import Config, load_config
from lostconv_assets.config.models import EMBEDDED_MODEL
from lostconv_assets.config.nightly import is_partition_key
from lostconv_assets.errors import InputError

PARTITIONS_NAME = "model"
models = dg.DynamicPartitionsDefinition(name=PARTITIONS_NAME)


def check_key(name: str) -> str:
    if not is_partition_key(name):
        raise InputError(
            f"{name!r} cannot name a model: it is empty, or holds one of | , [ ] or '...'. "
            "Give it an alias in lostconv.toml."
        )
    return name


def register(instance: dg.DagsterInstance, names: Iterable[str]) -> None:
    instance.add_dynamic_partitions(PARTITIONS_NAME, [check_key(name) for name in dict.fromkeys(names)])


def configured_models(config: Config) -> list[str]:
    presets = [config.defaults, *config.experiments.values()]
    named = (name for preset in presets for name in preset.models or [])
    return [EMBEDDED_MODEL, *config.models, *named, *config.nightly.moving]


@dg.sensor(
    default_status=dg.DefaultSensorStatus.RUNNING,
    minimum_interval_seconds=30,
    description="Offers the small local model and each model in lostconv.toml as a partition, so that you "
    "can choose it when you materialize. It launches nothing.",
)
def register_configured_models(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    register(context.instance, configured_models(load_config()))
    return dg.SkipReason("The configured models are registered.")
