-- n actors each take one item from one of three shelves, under an `always` check.  --set n=N
local riffle = require "riffle"

local n = riffle.params.n or 3

local actors = {}
for i = 1, n do
  local shelf = i % 3 + 1
  actors[("taker%02d"):format(i)] = function(db)
    db:transaction(function(tx)
      local stock = tx:query("SELECT stock FROM shelves WHERE id = $1 FOR UPDATE", shelf)[1].stock
      if stock > 0 then tx:exec("UPDATE shelves SET stock = $2 WHERE id = $1", shelf, stock - 1) end
    end)
  end
end

riffle.scenario {
  name = "three rows",
  store = "postgres",
  setup = function(db)
    db:exec [[
      CREATE TABLE shelves (id int PRIMARY KEY, stock int NOT NULL);
      INSERT INTO shelves VALUES (1, 3), (2, 3), (3, 3)]]
  end,
  actors = actors,
  always = {
    ["no stock is negative"] = function(db)
      return #db:query "SELECT id FROM shelves WHERE stock < 0" == 0
    end,
  },
}
