function __evalPostProcessing(input) {
  var judge = JUDGE;
  function fold(value) {
    return String(value).trim().toLowerCase();
  }
  var passes = true;
  var shown = judge.labels.map(function (label) {
    var answer = input[label.key];
    if (answer === undefined || answer === null) {
      throw new Error("the reply has no " + label.key);
    }
    var chosen = [].concat(answer);
    chosen.forEach(function (value) {
      if (label.allowed && label.allowed.map(fold).indexOf(fold(value)) < 0) passes = false;
      if (label.min !== undefined && !(value >= label.min)) passes = false;
      if (label.max !== undefined && !(value <= label.max)) passes = false;
    });
    return (judge.labels.length > 1 ? label.name + ": " : "") + (chosen.length ? chosen.sort().join(", ") : "(none)");
  });
  var reasoning = String(input[judge.reason] || "");
  if (typeof input.confidence === "number") {
    reasoning += " Confidence: " + input.confidence + "%";
  }
  return { assessment: passes ? "pass" : "fail", value: shown.join("; "), reasoning: reasoning };
}
