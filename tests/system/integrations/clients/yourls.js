// Makes one call with the `yourls` package and prints its result: PORT KEY METHOD [ARGUMENT...]
const http = require("node:http");
const Yourls = require("yourls");

const [port, key, method, ...values] = process.argv.slice(2);
// The package cannot take a port in its address.
http.globalAgent.defaultPort = Number(port);
new Yourls("127.0.0.1", key)[method](...values, (error, result) => {
  if (error) throw error;
  console.log(JSON.stringify(result));
});
