// The TV liveness checker on Drizzle. With FIXED=1 it counts the rows that it wrote.
import { and, eq, isNull } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { pgTable, text, timestamp, uuid } from "drizzle-orm/pg-core";

const at = (name) => timestamp(name, { withTimezone: true });
const screens = pgTable("screens", { id: text("id").primaryKey(), lastSeenAt: at("last_seen_at"), alert: text("alert"), updatedAt: at("updated_at") });
const outages = pgTable("outages", { id: uuid("id").primaryKey().defaultRandom(), screenId: text("screen_id"), beganAt: at("began_at"), endedAt: at("ended_at") });
const SILENCE_MS = 30 * 60 * 1000;
const openOutageOf = (id) => and(eq(outages.screenId, id), isNull(outages.endedAt));

async function check(tx, now) {
  const states = await tx
    .select({ id: screens.id, lastSeenAt: screens.lastSeenAt, outage: outages.id })
    .from(screens)
    .leftJoin(outages, openOutageOf(screens.id))
    .orderBy(screens.id);
  const silent = (state) => now - state.lastSeenAt > SILENCE_MS;
  const toOpen = states.filter((state) => silent(state) && !state.outage);
  const toClose = states.filter((state) => !silent(state) && state.outage);
  const setAlert = (id, alert) => tx.update(screens).set({ alert, updatedAt: new Date() }).where(eq(screens.id, id));

  const written = { newlyDown: 0, recovered: 0 };
  for (const { id, lastSeenAt } of toOpen) {
    await tx.select({ id: screens.id }).from(screens).where(eq(screens.id, id)).for("update");
    const open = await tx.select({ id: outages.id }).from(outages).where(openOutageOf(id));
    if (open.length === 0) {
      await tx.insert(outages).values({ screenId: id, beganAt: lastSeenAt });
      written.newlyDown += 1;
    }
    await setAlert(id, "down");
  }
  for (const { id } of toClose) {
    const closed = await tx.update(outages).set({ endedAt: now }).where(openOutageOf(id)).returning({ id: outages.id });
    written.recovered += closed.length;
    await setAlert(id, "ok");
  }
  return process.env.FIXED === "1" ? written : { newlyDown: toOpen.length, recovered: toClose.length };
}

const db = drizzle(process.env.DATABASE_URL);
console.log(JSON.stringify(await db.transaction((tx) => check(tx, new Date()))));
await db.$client.end();
