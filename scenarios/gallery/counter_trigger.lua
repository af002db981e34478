-- A trigger keeps the number of comments on each post. Two people comment at once.
local riffle = require "riffle"

local SCHEMA = [[
CREATE TABLE posts (id int PRIMARY KEY, comments int NOT NULL DEFAULT 0);
CREATE TABLE comments (author text, post int NOT NULL REFERENCES posts);

CREATE FUNCTION count_comments() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE posts SET comments = %s WHERE id = NEW.post;
  RETURN NULL;
END $$;
CREATE TRIGGER count_comments AFTER INSERT ON comments
  FOR EACH ROW EXECUTE FUNCTION count_comments();

INSERT INTO posts VALUES (1)]]

---@param author string
local function comment(author)
  return function(db) db:exec("INSERT INTO comments VALUES ($1, 1)", author) end
end

---@param name string
---@param count string what the trigger stores
---@param expect riffle.Expect?
local function scenario(name, count, expect)
  riffle.scenario {
    name = "counter trigger: " .. name,
    store = "postgres",
    setup = function(db) db:exec(SCHEMA:format(count)) end,
    actors = { alice = comment "alice", bob = comment "bob" },
    always = {
      ["the count is right"] = function(db)
        return db:query("SELECT comments FROM posts")[1].comments == #db:query "TABLE comments"
      end,
    },
    expect = expect,
  }
end

-- The second UPDATE waits for the first, but has counted by a snapshot from before that wait.
scenario("bug", "(SELECT count(*) FROM comments WHERE post = NEW.post)",
  { violation = "the count is right" })

-- After a wait, an UPDATE reads its own row again. So add to that.
scenario("fix", "comments + 1")
