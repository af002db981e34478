---@meta riffle
-- riffle's Lua API, described for the Lua language server. This file is never run.
-- luacheck: no unused

---A row keyed by column name, or the fields of a document. A NULL column is nil.
---@alias riffle.Fields table<string, any>

---What each actor returned, by name. For riffle.times it is a list, sorted by value.
---@alias riffle.Results table<string, any>

---@alias riffle.Isolation "read committed"|"repeatable read"|"serializable"

---@alias riffle.Actor fun(db: riffle.Db): any

---A value that Lua has no type for.
---@class riffle.Value
---@operator concat(any): string

---Timestamps compare, subtract to seconds, and add seconds.
---@class riffle.Timestamp: riffle.Value
---@operator add(number): riffle.Timestamp
---@operator sub(number): riffle.Timestamp
---@operator sub(riffle.Timestamp): number

---Interchangeable actors, from riffle.times.
---@class riffle.Times

---What a store raises. It works with tostring.
---@class riffle.Error
---@field code string an SQLSTATE such as "40001", or a status such as "ABORTED"
---@field message string

---@class (exact) riffle.Scenario
---@field name string unique in its file
---@field store "postgres"|"firestore"
---@field actors table<string, riffle.Actor|riffle.Command|riffle.Times> each has its own connection
---@field setup? fun(db: riffle.Db) runs alone, before the actors
---Checked when every actor has finished. A second value explains a failure.
---@field invariants? table<string, fun(db: riffle.Db, results: riffle.Results): boolean, any?>
---Checked after the setup and after each commit, emit and advance.
---@field always? table<string, fun(db: riffle.Db, previous: riffle.Db): boolean, any?>
---Each must be true at the end of some schedule.
---@field reachable? table<string, fun(db: riffle.Db, results: riffle.Results): boolean>
---@field observe? fun(db: riffle.Db): any an outcome is the results and what this returns
---@field serial? boolean each outcome must also come from running the actors one after another
---@field expect? riffle.Expect a known bug: the scenario passes only if it is found
---@field faults? riffle.Faults
---@field isolation? riffle.Isolation PostgreSQL; "read committed" by default
---@field granularity? "statement"|"row" PostgreSQL; "statement" makes statements atomic
---@field assume? ("key order"|"simple plans"|"frozen clock"|"one draw"|"patient locks")[]
---@field concurrency? "pessimistic"|"optimistic" Firestore's server transactions
---@field rules? string Firestore: a rules file, relative to the scenario, that binds db:as
---Firestore: a pattern such as "waves/{id}" to the function that its changes wake.
---@field triggers? table<string, fun(db: riffle.Db, event: riffle.Event)>

---@class (exact) riffle.Expect
---@field violation string|string[] the names of the violations, and no other may occur
---@field message? string must occur in the message of one of them

---The most of each fault in one schedule.
---@class (exact) riffle.Faults
---@field aborts? integer a commit fails, and nothing lands
---@field lost_replies? integer a commit lands, and the caller gets an error
---@field crashes? integer an actor dies before one of its calls
---@field redeliveries? integer a trigger runs again for the same event

---@class riffle.Event
---@field id string differs for each change, and is the same on a redelivery
---@field path string
---@field params table<string, string> the wildcards of the pattern
---@field before? riffle.Fields nil if the document was created
---@field after? riffle.Fields nil if it was deleted

---@class (exact) riffle.TransactionOptions
---@field attempts? integer 1 on PostgreSQL and 5 on Firestore by default
---@field isolation? riffle.Isolation PostgreSQL only

---@alias riffle.Operator "=="|"!="|"<"|"<="|">"|">="|"in"|"not-in"
---|"array-contains"|"array-contains-any"

---{ field, operator, value }, or filters of which one or each must hold.
---@alias riffle.Filter
---| [string, riffle.Operator, any]
---| { any: riffle.Filter[] }
---| { all: riffle.Filter[] }

---@class (exact) riffle.GetOptions
---@field select? string[] the only fields wanted
---@field times? boolean give each document's `create_time` and `update_time`

---@class (exact) riffle.Query
---@field where? riffle.Filter[] all of which must hold
---@field order_by? string|(string|string[])[] a field, { field, "desc" }, or a list of those
---@field start_at? any[] values for the first fields of `order_by`
---@field start_after? any[]
---@field end_at? any[]
---@field end_before? any[]
---@field offset? integer
---@field limit? integer
---@field select? string[] the only fields wanted
---@field times? boolean give each document's `create_time` and `update_time`
---In place of documents, a number for each name: "count", { "sum", field } or { "avg", field }.
---@field aggregate? table<string, string|[string, string|integer]>
---@field group? boolean query every collection with this id

---@class riffle.Document
---@field id string
---@field path string
---@field data riffle.Fields nil for a document that `get_all` found missing
---@field create_time? riffle.Timestamp
---@field update_time? riffle.Timestamp

---@class (exact) riffle.Precondition
---@field exists? boolean
---@field update_time? riffle.Timestamp otherwise the write fails with FAILED_PRECONDITION

---@class (exact) riffle.SetOptions
---@field merge? boolean keep the fields that `data` does not name
---@field mask? string[] set only these fields, and delete those of them that `data` lacks
---@field exists? boolean
---@field update_time? riffle.Timestamp

---@class (exact) riffle.User
---@field uid string
---@field token? table<string, any> the claims

---A connection, a transaction or a batch. Other actors may run before each call.
---@class riffle.Db
local Db = {}

---Runs `work`, commits, and returns what `work` did. An error rolls back and is raised again.
---@param work fun(tx: riffle.Db): ...
---@param options? riffle.TransactionOptions
---@return any ...
function Db:transaction(work, options) end

---The scenario clock. It starts at 2026-01-01T00:00:00Z and moves only by `advance`.
---@return riffle.Timestamp
function Db:now() end

---Moves the scenario clock forward.
---@param seconds number
function Db:advance(seconds) end

---A number from 1 to `count`. Every value is explored.
---@param count integer
---@return integer
function Db:choose(count) end

---A side effect that no rollback undoes, such as an email.
---@param name string
---@param value? any
function Db:emit(name, value) end

---The values emitted so far, in order; true for one without a value.
---@param name string
---@return any[]
function Db:emitted(name) end

---Promises that from this line on the actor depends only on these values.
---@param ... any
function Db:checkpoint(...) end

---PostgreSQL: the rows of a statement, whose parameters are $1, $2 and so on.
---Firestore: the documents of a collection, as a list of { id, path, data }.
---@param sql string
---@param ... any
---@return riffle.Fields[]
---@overload fun(self: riffle.Db, collection: string, query: riffle.Query): riffle.Document[]
function Db:query(sql, ...) end

---PostgreSQL: the number of rows affected. Without parameters it takes several statements.
---@param sql string
---@param ... any
---@return integer
function Db:exec(sql, ...) end

---PostgreSQL: runs the .sql files under a folder in order, leaving out down migrations.
---@param folder string relative to the scenario
function Db:migrate(folder) end

---Firestore: the fields of a document, or nil if it is missing.
---@param path string
---@return riffle.Fields?
function Db:get(path) end

---Firestore: several documents at one moment, in the order of `paths`.
---@param paths string[]
---@param options? riffle.GetOptions
---@return riffle.Document[]
function Db:get_all(paths, options) end

---Firestore: runs `work` once, in a transaction that sees one snapshot and takes no lock.
---@param work fun(tx: riffle.Db): ...
---@return any ...
function Db:read_only(work) end

---Firestore: fails with ALREADY_EXISTS if the document exists.
---@param path string
---@param data riffle.Fields
function Db:create(path, data) end

---Firestore: replaces the document, or merges into it.
---@param path string
---@param data riffle.Fields
---@param options? riffle.SetOptions
function Db:set(path, data, options) end

---Firestore: fails with NOT_FOUND if the document is missing.
---@param path string
---@param data riffle.Fields its keys are dotted field paths
---@param precondition? riffle.Precondition
function Db:update(path, data, precondition) end

---Firestore: deletes the document, if it exists.
---@param path string
---@param precondition? riffle.Precondition
function Db:delete(path, precondition) end

---Firestore: creates a document with a new id, and returns the id.
---@param collection string
---@param data riffle.Fields
---@return string
function Db:add(collection, data) end

---An id that has not been given out before.
---@return string
function Db:new_id() end

---Firestore: commits the writes of `work` together.
---@param work fun(batch: riffle.Db): ...
---@return any ...
function Db:batch(work) end

---Firestore: a web client, to which the scenario's rules apply. Without a user it is signed out.
---@param user? riffle.User
---@return riffle.Db
function Db:as(user) end

---@class riffle
---@field params table<string, any> the --set options
---@field null riffle.Value a null inside a list, a map or jsonb
---@field server_timestamp riffle.Value in a Firestore write: the time of the commit
---@field delete_field riffle.Value in a Firestore update or merge: removes the field
local riffle = {}

---Declares a scenario.
---@param scenario riffle.Scenario
function riffle.scenario(scenario) end

---Makes `count` interchangeable actors, which are far cheaper to search than named ones.
---@param count integer
---@param actor riffle.Actor|riffle.Command
---@return riffle.Times
function riffle.times(count, actor) end

---A program and its arguments, which no shell reads: { "node", "main.js" }.
---@class (exact) riffle.Program
---@field [integer] string|number
---@field dir? string where it runs, relative to the scenario
---@field env? table<string, string|number> added to its environment
---@field allow? string[] other addresses that it may reach, as HOST:PORT or a socket's path

---@class (exact) riffle.Request
---@field method? string "GET", or "POST" if there is a body
---@field path? string
---@field headers? table<string, string|number>
---@field json? any the body, sent as JSON
---@field body? string

---An actor that is a program.
---@class riffle.Command

---@class riffle.Server
local Server = {}

---An actor that starts the server and sends one request.
---It gives { status, json } or { status, body }.
---@param request riffle.Request
---@return riffle.Command
function Server:request(request) end

---An actor that runs your own program.
---Its result is the last line that it prints, as JSON if it can be.
---@param program riffle.Program
---@return riffle.Command
function riffle.command(program) end

---Your own HTTP server, which listens on the port in PORT.
---@param program riffle.Program
---@return riffle.Server
function riffle.server(program) end

---The text of a file that lies relative to the scenario, such as a schema.
---@param path string
---@return string
function riffle.read_file(path) end

---The value of a JSON file beside the scenario, with typed values such as $timestamp.
---@param path string
---@return any
function riffle.read_json(path) end

---@param text string RFC 3339, such as "2026-01-01T00:00:00Z"
---@return riffle.Timestamp
function riffle.timestamp(text) end

---Marks a table as a list. Only an empty one needs it, since {} is a map.
---@param items? any[]
---@return any[]
function riffle.array(items) end

---@param bytes string
---@return riffle.Value
function riffle.bytes(bytes) end

---Firestore: a reference to a document.
---@param path string
---@return riffle.Value
function riffle.reference(path) end

---@param latitude number
---@param longitude number
---@return riffle.Value
function riffle.geopoint(latitude, longitude) end

---In a Firestore write: adds to the field.
---@param amount number
---@return riffle.Value
function riffle.increment(amount) end

---In a Firestore write: adds those of the values that the list lacks.
---@param ... any
---@return riffle.Value
function riffle.array_union(...) end

---In a Firestore write: removes these values from the list.
---@param ... any
---@return riffle.Value
function riffle.array_remove(...) end

return riffle
