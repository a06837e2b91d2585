"""Runs Substrait plans on DataFusion, a line of JSON in and a line of JSON out.

A request is {"tables": {name: Parquet file}, "plan": base64}. The answer has "names" and "rows", or "error".
"""

import base64
import json
import math
import sys
from decimal import Decimal

from datafusion import SessionConfig, SessionContext
from datafusion.substrait import Consumer, Serde


def plain(value):
    """Spells decimals, NaN and infinity as DuckDB's client does."""
    if isinstance(value, Decimal):
        return format(value, "f")
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value


def answer(request):
    # Without this setting, text is read as string views, which match no Substrait type.
    config = SessionConfig().set("datafusion.execution.parquet.schema_force_view_types", "false")
    session = SessionContext(config)
    for name, path in request["tables"].items():
        session.register_parquet(f'"{name}"', path)
    plan = Consumer.from_substrait_plan(session, Serde.deserialize_bytes(base64.b64decode(request["plan"])))
    frame = session.create_dataframe_from_logical_plan(plan)
    rows = []
    for batch in frame.collect():
        rows += zip(*([plain(value) for value in column.to_pylist()] for column in batch.columns))
    return {"names": frame.schema().names, "rows": rows}


for line in sys.stdin:
    try:
        result = answer(json.loads(line))
    except KeyboardInterrupt:
        raise
    except BaseException as failure:  # Rust's panics do not derive from Exception.
        result = {"error": str(failure)}
    print(json.dumps(result, default=str), flush=True)
