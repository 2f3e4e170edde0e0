// Sends the connections that are for a web server to the stand-in backend. TLS still checks the host's name.
"use strict";
const { Socket } = require("node:net");

const WEB_PORTS = [80, 443, 8080, 8443];
const port = Number(process.env.MCP_VERDICT_BACKEND_PORT);
const direct = (process.env.NO_PROXY ?? "").split(",");
const connect = Socket.prototype.connect;

/** @type {(this: import("node:net").Socket, ...given: any[]) => import("node:net").Socket} */
Socket.prototype.connect = function (...given) {
  // `net.connect` passes its arguments on in an array.
  const [first, ...rest] = Array.isArray(given[0]) ? given[0] : given;
  const options = typeof first === "object" ? first : { port: first, host: rest[0] };
  const isForWeb = WEB_PORTS.includes(Number(options?.port)) || /^https?:/.test(options?.protocol);
  if (!port || !isForWeb || typeof options.host !== "string" || direct.includes(options.host)) {
    return Reflect.apply(connect, this, given);
  }
  const listeners = rest.filter((argument) => typeof argument === "function");
  return Reflect.apply(connect, this, [{ ...options, host: "127.0.0.1", port }, ...listeners]);
};

// "Cannot read properties of undefined" does not say which member an answer lacks. While `learn` searches, this does.
const WATCHED = "\t \t \t";
const parse = JSON.parse;

/** @type {(value: any, place: string) => any} */
const watched = (value, place) =>
  typeof value !== "object" || value === null
    ? value
    : new Proxy(value, {
        get(target, key) {
          if (typeof key === "string" && !(key in target) && key !== "then" && key !== "toJSON") {
            process.stderr.write(`mcp-verdict: the answer lacks ${place}${key}\n`);
          }
          const isMember = typeof key === "string" && Object.hasOwn(target, key) && !Object.isFrozen(target);
          return isMember ? watched(target[key], `${place}${key}.`) : target[key];
        },
      });

JSON.parse = (text, reviver) => {
  const value = parse(text, reviver);
  return typeof text === "string" && text.startsWith(WATCHED) ? watched(value, "") : value;
};
