// editgate wiring v2. `editgate init` writes this plugin, and `editgate uninstall` removes it.
// It runs the hooks in ../editgate.json, since OpenCode has none of its own.

import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import process from "node:process";
import { URL } from "node:url";

const SHELL =
  process.platform === "win32" ? ["powershell", "-NoProfile", "-Command"] : ["sh", "-c"];

export const Editgate = async ({ client, directory, worktree }) => {
  const wiring = await readFile(new URL("../editgate.json", import.meta.url), "utf8");
  const { hooks } = JSON.parse(wiring.trim());
  const cwd = worktree === "/" ? directory : worktree;
  const parents = new Map(); // of subagents' sessions
  const turns = new Map(); // by session
  const earlier = new Map(); // by tool call: what its file held

  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id);

  async function hook(name, sessionID, fields) {
    const isFor = ({ matcher }) => !matcher || matcher.split("|").includes(fields.tool);
    const handler = hooks[name]?.find(isFor);
    if (!handler) return {};
    const event = { client: "opencode", hook_event_name: name, directory, ...fields };
    const stdout = await new Promise((done) => {
      const options = { cwd, timeout: (handler.timeout ?? 600) * 1000 };
      const words = [...SHELL.slice(1), handler.command];
      const { stdin } = execFile(SHELL[0], words, options, (_, stdout) => done(stdout));
      stdin.on("error", done.bind(null, ""));
      stdin.end(JSON.stringify({ ...event, sessionID: rootOf(sessionID) }));
    });
    const reply = JSON.parse(stdout || "{}");
    if (reply.systemMessage) {
      await client.tui.showToast({ body: { message: reply.systemMessage, variant: "warning" } });
    }
    return reply;
  }

  // There is no way to hold the turn, so a block is sent as the next prompt.
  async function judge(id) {
    const turn = turns.get(id);
    if (!turn || turn.isOver) return;
    turn.isOver = true;
    const { agent, model, followsBlock } = turn;
    const { block } = await hook("session.idle", id, { agent, followsBlock });
    // The person may have sent a prompt in the meantime.
    if (!block || turns.get(id) !== turn) return;
    turn.block = block;
    const body = { agent, model, parts: [{ type: "text", text: block }] };
    await client.session.promptAsync({ path: { id }, body });
  }

  return {
    async event({ event: { type, properties } }) {
      const { info, sessionID } = properties;
      if (type === "session.created" && info.parentID) parents.set(info.id, info.parentID);
      // An interrupted or failed turn is not judged.
      if (type === "session.error" && turns.has(sessionID)) turns.get(sessionID).isOver = true;
      if (type === "session.idle") await judge(sessionID);
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      if (parents.has(sessionID)) return;
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      const last = turns.get(sessionID);
      const followsBlock = prompt === last?.block;
      turns.set(sessionID, { agent: message.agent, model: message.model, followsBlock });
      if (followsBlock) return;
      const replies = last ? [] : [await hook("session.start", sessionID, {})];
      replies.push(await hook("chat.message", sessionID, { prompt }));
      const notes = replies.flatMap((reply) => reply.context ?? []);
      if (notes.length > 0) message.system = [message.system ?? [], notes].flat().join("\n");
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const { deny } = await hook("tool.execute.before", sessionID, { tool, args });
      if (deny) throw new Error(deny);
      if (tool !== "edit" && tool !== "write") return;
      const found = await readFile(resolve(directory, args.filePath), "utf8").then(
        (earlierText) => ({ earlierText }),
        (error) => ({ isNew: error.code === "ENOENT" }),
      );
      earlier.set(callID, found);
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const fields = { tool, args, exit: result?.metadata?.exit, ...earlier.get(callID) };
      earlier.delete(callID);
      const { context } = await hook("tool.execute.after", sessionID, fields);
      if (context) result.output += `\n\n${context}`;
    },
  };
};
