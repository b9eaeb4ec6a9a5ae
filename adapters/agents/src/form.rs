//! A form that an MCP server or an agent wants a person to fill in, as questions. All three
//! protocols describe one by a JSON Schema of flat fields.

use serde_json::{Map, Value, json};

use crate::Question;
use crate::out::{list, text};

/// One question for each field. There are none if the form only wants consent.
pub(crate) fn questions(schema: &Value) -> Vec<Question> {
    let question = |(name, field): (&String, &Value)| {
        let title = field["title"].as_str().unwrap_or(name);
        let words = match field["description"].as_str() {
            Some(description) => format!("{title}: {description}"),
            None => title.into(),
        };
        let options = choices(field).into_iter().map(|(label, _)| label);
        Question { multiple: field["type"] == "array", ..Question::new(words, options) }
    };
    fields(schema).map(question).collect()
}

/// The filled form. An empty answer leaves its field out. `None` if an answer does not fit its
/// field, or one that is required is missing: the form must then be declined.
pub(crate) fn content(schema: &Value, answers: &[Vec<String>]) -> Option<Value> {
    let mut content = Map::new();
    for ((name, field), answer) in fields(schema).zip(answers) {
        if answer.iter().any(|part| !part.trim().is_empty()) {
            content.insert(name.clone(), value(field, answer)?);
        }
    }
    let is_whole = list(&schema["required"]).iter().all(|name| content.contains_key(text(name)));
    is_whole.then(|| content.into())
}

fn fields(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

fn value(field: &Value, answers: &[String]) -> Option<Value> {
    let choices = choices(field);
    let chosen = |answer: &str| {
        let fits = |(label, value): &&(String, Value)| {
            label.eq_ignore_ascii_case(answer.trim()) || *value == answer.trim()
        };
        choices.iter().find(fits).map(|(_, value)| value.clone())
    };
    let kind = text(&field["type"]);
    let [answer] = answers else {
        return answers.iter().map(|answer| chosen(answer).filter(|_| kind == "array")).collect();
    };
    match kind {
        "array" if chosen(answer).is_some() => [chosen(answer)].into_iter().collect(),
        "array" => answer.split(',').map(chosen).collect(),
        _ if !choices.is_empty() => chosen(answer),
        "integer" => answer.trim().parse::<i64>().ok().map(Value::from),
        "number" => answer.trim().parse::<serde_json::Number>().ok().map(Value::from),
        _ => Some(answer.as_str().into()),
    }
}

/// What a person can choose from, and the value that each choice stands for.
fn choices(field: &Value) -> Vec<(String, Value)> {
    if field["type"] == "boolean" {
        return vec![("yes".into(), json!(true)), ("no".into(), json!(false))];
    }
    let field = field.get("items").unwrap_or(field);
    let plain = list(&field["enum"]).iter().map(|value| (text(value).into(), value.clone()));
    let titled = list(&field["oneOf"]).iter().chain(list(&field["anyOf"])).map(|choice| {
        let label = choice["title"].as_str().unwrap_or(text(&choice["const"]));
        (label.into(), choice["const"].clone())
    });
    plain.chain(titled).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schema() -> Value {
        json!({"required": ["a"], "properties": {
            "a": {"type": "string", "title": "Region", "oneOf": [{"const": "eu", "title": "Europe"}]},
            "b": {"type": "boolean", "description": "Wipe it?"},
            "c": {"type": "integer"},
            "d": {"type": "array", "items": {"enum": ["x", "y"]}},
        }})
    }

    fn filled(answers: [&str; 4]) -> Option<Value> {
        content(&schema(), &answers.map(|answer| vec![answer.into()]))
    }

    #[test]
    fn each_field_is_a_question() {
        let expected =
            [Question::new("Region", ["Europe"]), Question::new("b: Wipe it?", ["yes", "no"])];
        assert_eq!(questions(&schema())[..2], expected);
    }

    #[test]
    fn answers_take_their_fields_types() {
        let expected = json!({"a": "eu", "b": false, "c": 3, "d": ["x", "y"]});
        assert_eq!(filled(["Europe", "No", " 3", "x, y"]), Some(expected));
        assert_eq!(filled(["eu", "", "", ""]), Some(json!({"a": "eu"})));
    }

    #[test]
    fn only_a_list_takes_several_answers() {
        let (one, two) = (vec!["eu".to_owned()], vec!["x".to_owned(), "y".into()]);
        let filled = content(&schema(), &[one, vec![], vec![], two]);
        assert_eq!(filled, Some(json!({"a": "eu", "d": ["x", "y"]})));
        assert_eq!(content(&schema(), &[vec!["eu".into(), "eu".into()]]), None);
    }

    #[test]
    fn an_answer_that_does_not_fit_is_never_guessed_at() {
        for answers in
            [["", "", "", ""], ["Asia", "", "", ""], ["eu", "maybe", "", ""], ["eu", "", "3.5", ""]]
        {
            assert_eq!(filled(answers), None, "{answers:?}");
        }
    }
}
