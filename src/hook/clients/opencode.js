// editgate wiring v3. `editgate init` writes this plugin, and `editgate uninstall` removes it.
// It runs the hooks in ../editgate.json, since OpenCode has none of its own.

import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import process from "node:process";
import { URL } from "node:url";

/** @typedef {import("@opencode-ai/sdk").UserMessage} Message */
/** @typedef {{ matcher?: string, command: string, powershell?: string, timeout?: number }} Handler */
/** @typedef {{ systemMessage?: string, context?: string, deny?: string, block?: string }} Reply */
/** @typedef {{ message: Message, followsBlock: boolean, isOver?: boolean, block?: string }} Turn */

const IS_WINDOWS = process.platform === "win32";
const [SHELL, ...FLAGS] = IS_WINDOWS ? ["powershell", "-NoProfile", "-Command"] : ["sh", "-c"];

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Editgate = async ({ client, directory, worktree }) => {
  const wiring = await readFile(new URL("../editgate.json", import.meta.url), "utf8");
  /** @type {{ hooks: Record<string, Handler[]> }} */
  const { hooks } = JSON.parse(wiring.trim());
  const cwd = worktree === "/" ? directory : worktree;
  /** @type {Map<string, string>} For a subagent's session, that of the main agent. */
  const roots = new Map();
  /** @type {Map<string, Turn>} By session. */
  const turns = new Map();
  /** @type {Map<string, object>} By tool call, what its file held. */
  const earlier = new Map();

  /** @type {(id: string) => string} */
  const rootOf = (id) => roots.get(id) ?? id;

  /** @type {(name: string, sessionID: string, fields: Record<string, unknown>) => Promise<Reply>} */
  async function hook(name, sessionID, fields) {
    const tool = String(fields.tool);
    const handler = hooks[name]?.find((it) => !it.matcher || it.matcher.split("|").includes(tool));
    if (!handler) return {};
    const event = { client: "opencode", hook_event_name: name, directory, ...fields };
    const stdout = await new Promise((done) => {
      const options = { cwd, timeout: (handler.timeout ?? 600) * 1000 };
      const line = (IS_WINDOWS && handler.powershell) || handler.command;
      const { stdin } = execFile(SHELL, [...FLAGS, line], options, (_, out) => done(out));
      stdin?.on("error", () => done(""));
      stdin?.end(JSON.stringify({ ...event, sessionID: rootOf(sessionID) }));
    });
    const reply = JSON.parse(stdout || "{}");
    if (reply.systemMessage) {
      await client.tui.showToast({ body: { message: reply.systemMessage, variant: "warning" } });
    }
    return reply;
  }

  /**
   * There is no way to hold the turn, so a block is sent as the next prompt.
   * @param {string} id
   */
  async function judge(id) {
    const turn = turns.get(id);
    if (!turn || turn.isOver) return;
    turn.isOver = true;
    const { followsBlock } = turn;
    const { agent, model } = turn.message;
    const { block } = await hook("session.idle", id, { agent, followsBlock });
    // The person may have sent a prompt in the meantime.
    if (!block || turns.get(id) !== turn) return;
    turn.block = block;
    await client.session.promptAsync({
      path: { id },
      body: { agent, model, parts: [{ type: "text", text: block }] },
    });
  }

  return {
    async event({ event: { type, properties } }) {
      if (type === "session.created" && properties.info.parentID) {
        roots.set(properties.info.id, rootOf(properties.info.parentID));
      }
      // An interrupted or failed turn is not judged.
      const failed = type === "session.error" && turns.get(properties.sessionID ?? "");
      if (failed) failed.isOver = true;
      if (type === "session.idle") await judge(properties.sessionID);
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      if (roots.has(sessionID)) return;
      const typed = parts.flatMap((it) => (it.type === "text" && !it.synthetic ? it.text : []));
      const prompt = typed.join("\n");
      const last = turns.get(sessionID);
      const followsBlock = prompt === last?.block;
      turns.set(sessionID, { message, followsBlock });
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
