-- Two guests book the same room for the same night.
local riffle = require "riffle"

---@param name string
---@param lock string
---@param expect riffle.Expect?
local function scenario(name, lock, expect)
  ---@param db riffle.Db
  local function book(db)
    return db:transaction(function(tx)
      tx:query(lock)
      if #tx:query "SELECT id FROM bookings WHERE room = 1 AND night = '2026-05-01'" > 0 then
        return "full"
      end
      tx:exec "INSERT INTO bookings (room, night) VALUES (1, '2026-05-01')"
      return "booked"
    end)
  end

  riffle.scenario {
    name = "FOR UPDATE on no rows: " .. name,
    store = "postgres",
    setup = function(db)
      db:exec [[
        CREATE TABLE rooms (id int PRIMARY KEY);
        CREATE TABLE bookings (id serial PRIMARY KEY, room int REFERENCES rooms, night date);
        INSERT INTO rooms VALUES (1)]]
    end,
    actors = { alice = book, bob = book },
    invariants = {
      ["one guest gets the room"] = function(_, results) return results.alice ~= results.bob end,
    },
    expect = expect,
  }
end

-- FOR UPDATE locks the rows that it returns. While the night is free there are none.
scenario("bug", "SELECT id FROM bookings WHERE room = 1 AND night = '2026-05-01' FOR UPDATE",
  { violation = "one guest gets the room" })

-- Lock a row that is always there.
scenario("fix", "SELECT id FROM rooms WHERE id = 1 FOR UPDATE")
