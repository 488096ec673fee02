-- A table holds millions of short fields at little more than their own size. It is spread over hashes `<name>:<bucket>`,
-- which stay small enough for the server's compact encoding. It grows and shrinks a bucket at a time (linear hashing), so no
-- call has much to move. `figures` has each table's `count` of fields, its `buckets`, and the power of two at or below that.

local FIELDS_A_BUCKET = 40
local byte, format = string.byte, string.format

local function shapeOf(name)
  return route.tables and route.tables[name]
end

local function tableSize(name)
  return (shapeOf(name) or none).count or 0
end

-- Fields are hashes already, so their first five characters spread them.
local function bucketOf(shape, field)
  local a, b, c, d, e = byte(field, 1, 5)
  local bucket = ((((a * 67 + (b or 0)) * 67 + (c or 0)) * 67 + (d or 0)) * 67 + (e or 0)) % (2 * shape.power)
  return bucket < shape.buckets and bucket or bucket - shape.power
end

local function bucketKey(name, bucket)
  return format('%s:%d', name, bucket)
end

local function addBucket(name, shape)
  local from, to = bucketKey(name, shape.buckets - shape.power), shape.buckets
  shape.buckets = to + 1
  local entries, moved, fields = call('HGETALL', from), {}, {}
  for at = 1, #entries, 2 do
    if bucketOf(shape, entries[at]) == to then
      moved[#moved + 1], moved[#moved + 2], fields[#fields + 1] = entries[at], entries[at + 1], entries[at]
    end
  end
  callOnAll('HSET', bucketKey(name, to), moved)
  callOnAll('HDEL', from, fields)
  if shape.buckets == 2 * shape.power then shape.power = shape.buckets end
end

local function removeBucket(name, shape)
  if shape.buckets == shape.power then shape.power = shape.power / 2 end
  shape.buckets = shape.buckets - 1
  local last = bucketKey(name, shape.buckets)
  callOnAll('HSET', bucketKey(name, shape.buckets - shape.power), call('HGETALL', last))
  call('DEL', last)
end

local function resize(name, shape, change)
  if change == 0 then return end
  shape.count = shape.count + change
  while shape.count > shape.buckets * FIELDS_A_BUCKET do addBucket(name, shape) end
  while shape.buckets > 1 and shape.count < shape.buckets * FIELDS_A_BUCKET / 2 do removeBucket(name, shape) end
  local tables = route.tables or {}
  tables[name] = shape.count > 0 and shape or nil
  setOnRoute('tables', next(tables) and tables)
end

local function tableGet(name, field)
  local shape = shapeOf(name)
  return shape and call('HGET', bucketKey(name, bucketOf(shape, field)), field)
end

-- Grows the table first, so that none of these fields is moved again at once.
local function tableSetAll(name, fields, value)
  local shape, added = shapeOf(name) or { count = 0, buckets = 1, power = 1 }, 0
  resize(name, shape, #fields)
  for _, field in ipairs(fields) do added = added + call('HSET', bucketKey(name, bucketOf(shape, field)), field, value) end
  resize(name, shape, added - #fields)
end

local function tableSet(name, field, value)
  tableSetAll(name, { field }, value)
end

local function tableDelete(name, field)
  local shape = shapeOf(name)
  if shape then resize(name, shape, -call('HDEL', bucketKey(name, bucketOf(shape, field)), field)) end
end

-- Deletes the fields of a few buckets, picked at random, whose value `isOver`. Gives those fields, and whether they were so
-- many that another sweep is worth it.
local function tableSweep(name, isOver)
  local shape, deleted, looked = shapeOf(name), {}, 0
  if not shape then return deleted, false end
  for step = 1, math.min(shape.buckets, 40) do
    local key = bucketKey(name, (nowMicroseconds + step) % shape.buckets)
    local entries, over = call('HGETALL', key), {}
    for at = 1, #entries, 2 do
      if isOver(entries[at + 1]) then over[#over + 1], deleted[#deleted + 1] = entries[at], entries[at] end
    end
    callOnAll('HDEL', key, over)
    looked = looked + #entries / 2
  end
  resize(name, shape, -#deleted)
  return deleted, shape.count > 0 and #deleted >= looked / 25
end
