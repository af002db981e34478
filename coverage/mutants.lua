-- Small wrong changes to the reference and its rules. The scenarios and suites must kill each one.
-- After its name and file come pairs of texts: one that the file holds once, and its replacement.
local ACCEPT = "reference/lanterns/accept.c"
local DOCUMENTS = "reference/lanterns/documents.c"
local OVERVIEW = "reference/lanterns/overview.c"
local PURGE = "reference/lanterns/purge.c"
local PUSH = "reference/lanterns/push.c"
local SEND = "reference/lanterns/send.c"
local CHECK = "reference/liveness/check.c"
local CLASSIFY = "reference/liveness/classify.c"
local RULES = "rules/lantern/hardened.rules"

local TRANSACTION = "return riffle_transaction(db, NULL, attempt_accept, &accept);"

return {
  { "accept without a transaction", ACCEPT, TRANSACTION, "return attempt_accept(db, &accept);" },
  { "let anyone accept", ACCEPT, "accept->caller) != 0)", "accept->caller) != 0 && false)" },
  { "refuse a repeated accept", ACCEPT,
    "if (accept->connection.id) return answer_connected(tx, accept);", "" },
  { "take an expired connection for live", ACCEPT,
    " && !is_expired(each.fields, accept->now)", "" },
  { "expire a wave at its last instant", ACCEPT, "return now > riffle", "return now >= riffle" },
  { "throw the 410 inside the transaction", ACCEPT,
    'riffle_string(pool, "expired")}));',
    'riffle_string(pool, "expired")})) && riffle_fail(tx, "410", "");',
    TRANSACTION,
    "return riffle_transaction(db, NULL, attempt_accept, &accept) || answer->status == 410;" },
  { "skip the sender's block", DOCUMENTS, "by_one || by_other", "by_other" },
  { "skip the recipient's block", DOCUMENTS, "by_one || by_other", "by_one" },
  { "word a block differently", ACCEPT, "if (blocked) return refuse_as_missing(tx, accept);",
    'if (blocked) return refuse(tx, accept, 404, "WAVE_NOT_FOUND", "blocked");' },
  { "read blocks beside the transaction", ACCEPT,
    "  Answer *answer;", "  Answer *answer; riffle_db *db;",
    ".answer = answer}", ".answer = answer, .db = db}",
    "read_blocked(tx,", "read_blocked(accept->db," },
  { "never adopt a connection", ACCEPT,
    "!accept->connection.id && !create_connection", "!create_connection" },
  { "leave out lastActivityAt", ACCEPT,
    '{"lastActivityAt", riffle_timestamp(pool, accept->now)},', "" },
  { "emit outside the transaction", ACCEPT,
    "record_event(tx, accept) && ", "",
    TRANSACTION,
    [[return riffle_transaction(db, NULL, attempt_accept, &accept) &&
             (answer->status != 200 || record_event(db, &accept));]] },
  { "leave out serviceId", ACCEPT, '{"serviceId", riffle_string(pool, "lanterns-api")},', "" },
  { "send across a block", SEND, "if (blocked) {", "if (false) {" },
  { "send under a new id on each attempt", SEND,
    '"waves", send->wave_id', '"waves", riffle_new_id(tx)' },
  { "push without the claim", PUSH, "if (!claim.won) return true;", "" },
  { "forget a claim after a lost reply", PUSH, " || holder == claim->token", "" },
  { "count forged events", OVERVIEW, 'if (*string_field(event, "serviceId")) ', "" },
  { "purge without looking again", PURGE, "last_used <= purge->cutoff", "connection != NULL" },
  { "purge after 89 days", PURGE, "24 * 90", "24 * 89" },
  { "purge a connection but not its wave", PURGE, "if (owns_wave && ", "if (false && " },

  { "drop the lock", CHECK, " FOR UPDATE", "" },
  { "take a shared lock", CHECK, " FOR UPDATE", " FOR KEY SHARE" },
  { "skip the second look", CHECK, "if (open->length > 0)", "if (false)" },
  { "count intended outages", CHECK,
    "if (open->length > 0) {", "if (open->length > 0) { check->summary->newly_down++;" },
  { "count intended recoveries", CHECK, "if (closed->length > 0) ", "" },
  { "close an outage twice", CHECK, " AND recovered_at IS NULL RETURNING", " RETURNING" },
  { "leave the alert on", CHECK, 'return set_alert(tx, device, "ok");', "return true;" },
  { "ignore the tenant", CHECK, "d.tenant_id = $1", "d.tenant_id >= $1" },
  { "keep counts across a retry", CHECK,
    "*check->summary = (Summary){.scanned = (int64_t)check->count};",
    "check->summary->scanned = (int64_t)check->count;" },
  { "be down on the threshold", CLASSIFY, "> silence", ">= silence" },

  { "widen the allowlist", RULES, "hasOnly(['status'])", "hasOnly(['status', 'connectionId'])" },
  { "let a client write any status", RULES, "&& request.resource.data.status == 'expired'", "" },
  { "let a client create a connection", RULES,
    "allow create: if false;", "allow create: if signedIn();" },
  { "let a client write pushState", RULES, "&& !changedKeys().hasAny(['pushState'])", "" },
  { "sweep a wave that is not pending", RULES, "&& resource.data.status == 'pending'", "" },
  { "sweep before the deadline", RULES, "&& request.time > resource.data.expiresAt", "" },
  { "let a client write events", RULES,
    "allow read, write: if false;", "allow read, write: if signedIn();" },
}
