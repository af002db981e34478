// An HTTP server that books seats. With FIXED=1 one conditional UPDATE takes the seat.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });

async function takeSeat(show) {
  if (process.env.FIXED === "1") {
    return (await pool.query("UPDATE shows SET seats_left = seats_left - 1 WHERE id = $1 AND seats_left > 0", [show])).rowCount === 1;
  }
  if ((await pool.query("SELECT seats_left FROM shows WHERE id = $1", [show])).rows[0].seats_left < 1) return false;
  await pool.query("UPDATE shows SET seats_left = seats_left - 1 WHERE id = $1", [show]);
  return true;
}

createServer(async (request, response) => {
  const reply = (status, body) => response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  const show = request.url.match(/^\/shows\/(\d+)\/bookings$/)?.[1];
  if (request.method !== "POST" || !show) return reply(404, { error: "not found" });
  const { guest } = await json(request);
  if (!(await takeSeat(show))) return reply(409, { error: "sold out" });
  const id = randomUUID();
  await pool.query("INSERT INTO bookings VALUES ($1, $2, $3, $4)", [id, show, guest, new Date()]);
  reply(201, { id });
}).listen(Number(process.env.PORT), "127.0.0.1");
