-- The push that tells Alice. Its trigger is delivered at least once.
local riffle = require "riffle"
local lanterns = require "lanterns"
local world = require "world"

---@param db Db
---@return boolean, string
local function one_push(db)
  local pushes, due = db:emitted "push", world.status(db) == "accepted" and 1 or 0
  return #pushes == due and (due == 0 or pushes[1].to == "alice"), #pushes .. " were sent"
end

---@param name string
---@param handler fun(db: Db, event: table)
---@param faults table<string, integer>
---@param expect table?
local function scenario(name, handler, faults, expect)
  riffle.scenario {
    name = name,
    store = "firestore",
    faults = faults,
    setup = world.setup(),
    triggers = { ["waves/{id}"] = handler },
    actors = { bob = world.accept_status },
    invariants = { ["one push for an accepted wave"] = one_push },
    expect = expect,
  }
end

scenario("push: once, however often it is delivered", lanterns.push_accepted,
  { redeliveries = 1, aborts = 1, lost_replies = 1 })

scenario("weak spot: a handler that is not idempotent pushes twice", function(db, event)
  if event.after.status == "accepted" then db:emit("push", { to = event.after.senderUserId }) end
end, { redeliveries = 1 }, { violation = "one push for an accepted wave", message = "2 were sent" })

-- The reference claims a push before it sends it, and no transaction can hold both.
scenario("weak spot: a crash after the claim loses the push", lanterns.push_accepted,
  { crashes = 1 }, { violation = "one push for an accepted wave", message = "0 were sent" })
