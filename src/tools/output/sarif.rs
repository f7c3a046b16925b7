//! Reads findings from a log in SARIF 2.1.

use serde_json::Value;

use super::json;
use super::remark::Remark;
use crate::base::formats::document::items;
use crate::base::sys::paths;

/// `None` if the messages hold no such log.
pub fn remarks(messages: &str) -> Option<Vec<Remark>> {
    let documents = json::documents(messages);
    let runs = documents.iter().find_map(|log| log["runs"].as_array())?;
    let results = runs.iter().flat_map(|run| items(&run["results"]).map(move |it| (run, it)));
    Some(results.filter_map(|(run, result)| remark(run, result)).collect())
}

fn remark(run: &Value, result: &Value) -> Option<Remark> {
    let is_suppressed = items(&result["suppressions"])
        .any(|suppression| suppression["status"].as_str().is_none_or(|is| is == "accepted"));
    if is_suppressed || result["kind"].as_str().is_some_and(|kind| kind != "fail") {
        return None;
    }
    let rules = items(&run["tool"]["driver"]["rules"]).as_slice();
    let id = result["ruleId"].as_str().or(result["rule"]["id"].as_str());
    let by_index = result["ruleIndex"].as_u64().and_then(|index| rules.get(index as usize));
    let rule = by_index.or_else(|| rules.iter().find(|rule| rule["id"].as_str() == id));
    let rule = rule.unwrap_or(&Value::Null);
    let level = result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str());
    let place = &result["locations"][0]["physicalLocation"];
    let number = |key: &str| place["region"][key].as_u64().unwrap_or(0) as usize;
    Some(Remark {
        path: path(run, &place["artifactLocation"]),
        line: number("startLine"),
        column: number("startColumn"),
        rule: id.or(rule["id"].as_str()).unwrap_or_default().to_owned(),
        message: message(&result["message"], rule),
        is_warning: level != Some("error"),
    })
}

/// A result has its own text, or fills in one of its rule's.
fn message(message: &Value, rule: &Value) -> String {
    let of_rule = || rule["messageStrings"][message["id"].as_str()?]["text"].as_str();
    let text = message["text"].as_str().or_else(of_rule).unwrap_or_default().to_owned();
    items(&message["arguments"]).enumerate().fold(text, |text, (index, argument)| {
        text.replace(&format!("{{{index}}}"), argument.as_str().unwrap_or_default())
    })
}

fn path(run: &Value, location: &Value) -> String {
    let listed = location["index"].as_u64().map(|at| &run["artifacts"][at as usize]["location"]);
    let location = listed.filter(|_| location["uri"].is_null()).unwrap_or(location);
    let uri = location["uri"].as_str().unwrap_or_default();
    let base = location["uriBaseId"].as_str().filter(|_| !uri.starts_with("file:"));
    let base = base.and_then(|id| run["originalUriBaseIds"][id]["uri"].as_str());
    paths::from_address(&format!("{}{uri}", base.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_result_leaves_out_comes_from_its_run() {
        let log = serde_json::json!({ "runs": [{
            "tool": { "driver": { "rules": [{
                "id": "R1",
                "defaultConfiguration": { "level": "error" },
                "messageStrings": { "m": { "text": "{0} is unused" } },
            }] } },
            "originalUriBaseIds": { "SRC": { "uri": "file:///C:/my%20app/" } },
            "artifacts": [{ "location": { "uri": "caf%C3%A9.cs", "uriBaseId": "SRC" } }],
            "results": [
                { "ruleIndex": 0, "message": { "id": "m", "arguments": ["x"] }, "locations": [{
                    "physicalLocation": { "artifactLocation": { "index": 0 }, "region": { "startLine": 4 } },
                }] },
                { "ruleId": "R1", "message": { "text": "no" }, "suppressions": [{ "kind": "inSource" }] },
                { "ruleId": "R1", "message": { "text": "fine" }, "kind": "pass" },
            ],
        }] });
        let [path, rule, message] = ["C:/my app/café.cs", "R1", "x is unused"].map(String::from);
        let only = Remark { path, line: 4, column: 0, rule, message, is_warning: false };
        assert_eq!(remarks(&format!("Scanning\n{log:#}\nDone")), Some(vec![only]));
        assert_eq!(remarks("{}"), None);
    }
}
