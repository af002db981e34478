"""Takes the oldest job that is ready. With FIXED=1 it locks the job as it reads it."""
import json
import os
from datetime import datetime, timedelta, timezone

import psycopg2
from psycopg2.extensions import cursor as Cursor

LOCK = " FOR UPDATE SKIP LOCKED" if os.environ.get("FIXED") == "1" else ""


def take_job(cursor: Cursor) -> int | None:
    cursor.execute("SELECT id FROM jobs WHERE state = 'ready' ORDER BY id LIMIT 1" + LOCK)
    job = cursor.fetchone()
    if job is None:
        return None
    cursor.execute(
        "UPDATE jobs SET state = 'taken', worker = %s, lease_ends = %s WHERE id = %s",
        (f"worker-{os.getpid()}", datetime.now(timezone.utc) + timedelta(minutes=5), job[0]),
    )
    return job[0]


with psycopg2.connect(os.environ["DATABASE_URL"]) as connection:
    print(json.dumps(take_job(connection.cursor())))
