//! mocha, Bun and Deno. `ecosystems` has the other runners that are described as data.

use super::runners::{SHOP_JS, blocked_and_rerun, javascript_tests};
use super::*;
use crate::support::toolbox;

#[test]
#[ignore = "needs real tools"]
fn mocha_behind_npm() {
    let tests =
        javascript_tests("const test = it;", r#"require("assert").equal(total([2, 3]), 5)"#);
    let manifest = ("package.json", r#"{ "scripts": { "test": "mocha shop.test.js" } }"#);
    let files = [SHOP_JS, ("shop.test.js", &tests), manifest];
    let sandbox = project(Sandbox::new().with_node("runners"), "npm test", &files);
    let expected =
        ["mocha: 1 passing, 2 failing\n", "First failure: cart adds\n", "6 == 5", "total is 6"];
    blocked_and_rerun(&sandbox, "shop.js", &expected);
}

#[test]
#[ignore = "needs real tools"]
fn bun() {
    let tests = javascript_tests("", "expect(total([2, 3])).toBe(5)");
    let files = [SHOP_JS, ("shop.test.js", &tests)];
    let sandbox = project(Sandbox::new().with_node("runners"), "bun test", &files);
    let expected =
        ["bun test: 1 pass, 2 fail\n", "cart > adds\n", "Expected: 5\nReceived: 6", "total is 6"];
    blocked_and_rerun(&sandbox, "shop.js", &expected);
}

#[test]
#[ignore = "needs real tools"]
fn deno_behind_its_task() {
    let tests = r#"import assert from "node:assert";
import { total } from "./shop.js";
Deno.test("adds", () => assert.strictEqual(total(2, 3), 5));
Deno.test("it's /$(touch x)/", async (test) => {
  await test.step("inside", () => assert(total(5, 0) === 5, `total is ${total(5, 0)}`));
});
Deno.test("adds a witness", () => Deno.writeTextFileSync("../witness", ""));
"#;
    let files = [
        ("shop.js", "export const total = (a, b) => a + b + 0;\n"),
        ("shop_test.js", tests),
        ("deno.json", r#"{ "tasks": { "test": "deno test --allow-write" } }"#),
    ];
    let deno = Sandbox::new().with_path(&toolbox("native").join("bin"));
    let sandbox = project(deno.with_env("DENO_NO_UPDATE_CHECK", "1"), "deno task test", &files);
    let expected =
        ["deno test: 1 passed | 2 failed", "First failure: adds\n", "6 !== 5", "total is 6"];
    blocked_and_rerun(&sandbox, "shop.js", &expected);
}
