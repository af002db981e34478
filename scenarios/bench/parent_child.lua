-- n actors each insert an order and one line of it, both with serial keys.  --set n=N
local riffle = require "riffle"

local n = riffle.params.n or 2

local actors = {}
for customer = 1, n do
  actors[("customer%02d"):format(customer)] = function(db)
    db:transaction(function(tx)
      local order = tx:query("INSERT INTO orders (customer) VALUES ($1) RETURNING id", customer)[1]
      tx:exec("INSERT INTO lines (order_id, customer) VALUES ($1, $2)", order.id, customer)
    end)
  end
end

riffle.scenario {
  name = "parent and child",
  store = "postgres",
  setup = function(db)
    db:exec [[
      CREATE TABLE orders (id serial PRIMARY KEY, customer int NOT NULL);
      CREATE TABLE lines (id serial PRIMARY KEY, order_id int NOT NULL REFERENCES orders,
        customer int NOT NULL)]]
  end,
  actors = actors,
  invariants = {
    ["each line is in its customer's order"] = function(db)
      return db:query([[
        SELECT count(*) AS n FROM lines JOIN orders ON orders.id = lines.order_id
        WHERE orders.customer = lines.customer]])[1].n == n
    end,
  },
}
