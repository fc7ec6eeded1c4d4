// The peer: what a team would write in place of hanbeon. It verifies, locks, inquires and grants.
// It runs a process a core, with 16 connections between them as hanbeon has, and logs nothing.

import cluster from "node:cluster";
import { randomUUID } from "node:crypto";
import { availableParallelism } from "node:os";

import { PaymentClient, Webhook } from "@portone/server-sdk";
import express from "express";
import { Redis } from "ioredis";
import pg from "pg";

import { grant } from "./grant.js";

const RELEASE = "if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) end return 0";
const WORKERS = availableParallelism();

/** @param {string} name */
function setting(name) {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; start the peer with bench/run`);
  return value;
}

function serve() {
  const pool = new pg.Pool({ connectionString: setting("DATABASE_URL"), max: Math.ceil(16 / WORKERS), idleTimeoutMillis: 0 });
  const redis = new Redis(setting("REDIS_URL"));
  const portone = PaymentClient({ secret: "bench", baseUrl: setting("PORTONE_URL"), storeId: setting("PORTONE_STORE_ID") });
  const secret = setting("PORTONE_WEBHOOK_SECRET");

  const app = express().disable("etag").disable("x-powered-by");
  app.post("/webhooks/portone", express.text({ type: "application/json" }), async (request, response) => {
    const webhook = await Webhook.verify(secret, request.body, request.headers).catch(() => null);
    if (!webhook) return response.sendStatus(401);
    if (webhook.type !== "Transaction.Paid") return response.end();

    const { paymentId } = webhook.data;
    const [lock, token] = [`peer:lock:${paymentId}`, randomUUID()];
    if (!(await redis.set(lock, token, "PX", 30_000, "NX"))) return response.sendStatus(503);
    try {
      const payment = await portone.getPayment({ paymentId });
      if (payment.status === "PAID") await grant(pool, payment);
    } finally {
      await redis.eval(RELEASE, 1, lock, token);
    }
    return response.end();
  });
  app.listen(0, "127.0.0.1", 2048).keepAliveTimeout = 60_000;
}

if (cluster.isPrimary) {
  let listening = 0;
  cluster.on("listening", (_, { port }) => {
    if (++listening === WORKERS) console.log(`listening on http://127.0.0.1:${port}`);
  });
  for (let worker = 0; worker < WORKERS; worker++) cluster.fork();
} else {
  serve();
}
