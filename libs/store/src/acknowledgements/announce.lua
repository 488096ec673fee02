-- Records interchanges that are about to be sent, so that an answer finds them however early it comes.
--
-- Input: interchanges: [{ id, destination, partner, facts, blobs }]

-- @include ./include/interchanges.lua

for _, new in ipairs(input.interchanges) do
  local record = readInterchange(new.id) or { state = 'sending', version = 0 }
  if record.state == 'sending' then
    changeInterchange(new.id, record, { destination = new.destination, partner = new.partner, facts = new.facts, blobs = new.blobs, atMs = now })
  end
end
