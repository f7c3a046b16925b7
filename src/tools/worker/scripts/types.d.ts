// What the worker's modules pass to each other. `Settings`, `Request` and `Answer` mirror wire.rs.

export interface Settings {
  kind: "prettier" | "eslint";
  /** Where the tool runs. */
  folder: string;
  /** The program as the command line would start it, and the script that it leads to. */
  program: string;
  entry: string;
  address: string;
  /** The file that lists this worker. The time of its last change is the time of the last use. */
  record: string;
  /** Where a worker leaves its facts for the next one. */
  factsFile: string;
  binary: string;
  /** The command that a private worker must not outlive. */
  owner: number | null;
  idleSeconds: number;
}

export type Variables = Record<string, string | undefined>;

export interface Work {
  op: "run" | "warm" | "generation";
  args: string[];
  input: string;
  env: Variables;
  limitSeconds: number;
  /** The requests of one bulk command share one look for changes. */
  batch: string | null;
}

export type Request = Work | { op: "status" } | { op: "stop" };

export interface Printed {
  code: number;
  stdout: string;
  stderr: string;
}

export type Answer =
  | ({ is: "ran"; generation: string | null; leaves: string | null } & Printed)
  | { is: "generation"; generation: string }
  | { is: "status"; served: number; memory: number | null; standsAside: string | null }
  | { is: "stale"; cause: string }
  | { is: "declined" };

/** Something that the tool learned from outside, and so may remember. */
export interface Fact {
  /** A file's bytes, a folder's names, whether a path is a file or folder, or a variable. */
  of: "content" | "listing" | "kind" | "variable";
  name: string;
  value: string;
  /** The metadata of a file or folder. */
  stamp?: number[];
  /** A second change could still leave the same stamp, so only `value` can tell. */
  recent?: boolean;
  /** A source file that nothing but the TypeScript compiler has read. */
  typesOnly?: boolean;
}

/** A fact, or the reason why the tool can learn things that cannot be seen from here. */
export type Observation = Fact | { blind: string } | { hasAddOn: true };

export interface Result extends Printed {
  /** The tool failed, perhaps because of an earlier request, and perhaps spoiling later ones. */
  broken: boolean;
  usesTypes: boolean;
}

export interface Adapter {
  /** Matches the arguments that are safe to run in a process that stays. */
  knownFlags: RegExp;
  run(args: string[], input: string): Promise<Result>;
  warm(args: string[], input: string): Promise<unknown>;
  /** Takes in a changed source file without a restart, if it can. */
  absorb?(file: string): Promise<boolean>;
}
