-- A wrk script for one thread. Each request makes a link to a new destination, and each reply must
-- be a 201 for one that a request still waits for.
local head, waiting, only_thread = nil, {}, nil
sent, wrong = 0, 0

function setup(thread)
    only_thread = thread
end

function init(arguments)
    head = "POST /api/v1/shorten HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        .. "Authorization: Bearer " .. assert(io.open(arguments[1])):read("*l")
        .. "\r\nContent-Length: "
    math.randomseed(os.time())
end

function request()
    sent = sent + 1
    local url = "https://www.example.com/articles/" .. sent .. "/"
    for _ = 1, math.random(2, 8) do
        url = url .. string.format("%06x", math.random(0, 0xffffff))
    end
    url = url .. "?utm_source=newsletter&utm_medium=email&utm_id=spring"
    waiting[url] = true
    local body = '{"long_url": "' .. url .. '"}'
    return head .. #body .. "\r\n\r\n" .. body
end

function response(status, _, body)
    local url = body:match('"long_url": ?"([^"]*)"')
    if status == 201 and waiting[url] then
        waiting[url] = nil
    else
        wrong = wrong + 1
    end
end

function done(summary, latency)
    local errors = summary.errors
    print(string.format(
        '{"sent": %d, "replies": %d, "wrong": %d, "errors": %d, "seconds": %f, "p99_us": %d}',
        only_thread:get("sent"), summary.requests, only_thread:get("wrong"),
        errors.connect + errors.read + errors.write + errors.timeout, summary.duration / 1e6,
        latency:percentile(99)))
end
