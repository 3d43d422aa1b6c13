//! What an assistant says around its claims: greetings, lead-ins, citations, refusals and offers of help.
//!
//! A source supports none of it, and none of it is a fault. It is taken off a sentence piece by piece, so
//! that a claim after "I don't know, but" or "Here is the answer:" is still checked.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// How an answer names its source.
const SOURCE: &str = concat!(
    r"(?:(?:the|these|this|those|both|all|your|given|provided|above|following|available|retrieved|supplied",
    r"|news|structured|first|second|third|three) )*",
    r"(?:passages?|articles?|contexts?|documents?|documentation|texts?|sources?|information|excerpts?|data",
    r"|search results?)",
    r"(?: #?\d+(?:(?:,|,? and|,? &) (?:passage )?\d+)*)?(?: (?:provided|given|above|available|you provided|I have))*",
);
const SAYS: &str = "(?:state|mention|say|note|suggest|indicate|explain|report|show|highlight|describe|discusse?\
                    |provide|list|emphasi[sz]e|add|conclude)s?";
const TELL: &str = "(?:mention|provide|say|state|contain|specify|include|give|address|cover|discuss|offer|answer\
                    |explain|describe|list|tell)";
const TOLD: &str = "(?:mentioned|provided|specified|stated|given|covered|addressed|included|found|available)";
const NOT: &str = " ?(?:not|n['’]?t)";
const I_AM: &str = "I(?: am|['’]?m)";
const HERE_IS: &str = "(?:here(?: is| are|['’]s)|below (?:is|are))";
/// It opens a question that is a claim.
const RHETORICAL: &str = "did you know";
/// What ends a clause for certain.
const STRONG_PAUSE: &str =
    r"[,;]? (?:but|however|although|though|except that|because|since|yet)\b,? |; |: |—|–| - ";

fn opening_with(alternatives: &[&str]) -> Regex {
    pattern(&format!("^(?:{})", alternatives.join("|")))
}

/// A mention of the source or of the answer's length, anywhere in a sentence.
static CITATION: LazyLock<Regex> = LazyLock::new(|| {
    let alternatives = [
        r" ?\[\^?(?:(?:doc|ref|source|passage|cite|citation)[ _:-]*)?\d{1,3}(?:\s*[,–-]\s*\d{1,3})*\]| ?【[^】]*】",
        &format!(
            r" ?[(\[](?:(?:see|from|per|in|ref|as \w+ in|according to|based on):? )?{SOURCE}(?:[:,](?: [^ ()\[\]]+){{1,4}})?[)\]]"
        ),
        r" ?\(\d+ words\)",
        &format!(
            r",? (?:(?:as (?:\w+ed|seen|shown|per) (?:in |by )?|according to |based on ){SOURCE}|(?:in|within) (?:\w+ )?\d+ words)(?<end>[,.:;]|$)"
        ),
    ];
    pattern(&alternatives.join("|"))
});

/// Words that open a sentence and add nothing to it.
static OPENER: LazyLock<Regex> = LazyLock::new(|| {
    let asides = [
        "sure(?: thing)?|certainly|of course|absolutely|yes|no|okay|ok|well|indeed|great|unfortunately",
        r"(?:hi|hello|hey|dear|good (?:morning|afternoon|evening))(?: \w+){0,2}|as an AI(?: \w+){0,2}",
        &format!("(?:{I_AM} )?sorry|I apologi[sz]e"),
        "however|additionally|also|furthermore|moreover|therefore|thus|so|overall|finally|lastly|next|then",
        "meanwhile|alternatively|in (?:summary|conclusion|short|addition|contrast|general)|on the other hand",
        "to (?:summari[sz]e|sum up|answer (?:the|your) question)|for (?:example|instance)",
    ];
    opening_with(&[
        // Bullets and numbers. A sign that touches what follows, or compares, is part of the claim.
        r"[•▪◦]|[^\w\s<>≤≥~≈\p{Sc}]+\s+|\(?(?:\d{1,2}|[a-z])[.)]\s+|(?:step|option|method|tip) \d+\s*(?:[:.)-]|$)",
        &format!(r"(?:{})\s*(?:[,!—]+|\.(?:\s|$))", asides.join("|")),
        &format!(
            r"(?:note|(?:the )?answer(?: is)?|summary|response|tl;dr|passage \d+)\s*:|{HERE_IS}(?: the)?(?: \d\d?)?\b[^:\d]{{0,160}}:(?:\s|$)"
        ),
        r"(?:please )?(?:note|keep in mind|remember) that |it (?:appears|seems) that ",
        r"it(?: is|['’]s) (?:important to note|worth (?:noting|mentioning)|clear|mentioned|stated|noted) that ",
        &format!(
            r"(?:based (?:solely |only )?on|according to|as (?:\w+ed|per)(?: in| by)?) {SOURCE}(?: (?:in|from) {SOURCE})?\b[,:]?"
        ),
        &format!("(?:in|from) {SOURCE}, (?:it {SAYS} that )?|{SOURCE} (?:also )?{SAYS}(?: that)?[,:]? "),
        &format!("(?:but|and|so|{I_AM} (?:afraid(?: that)?|sorry (?:but|that))|{RHETORICAL}(?: that)?) "),
    ])
});

/// A refusal, or word that the source is silent. It claims nothing up to a [`TURN`].
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    let lacking =
        r"(?:no|not enough|insufficient) (?:\w+ ){0,2}(?:information|mention|details?|answer|context)";
    let alternatives: [&str; 9] = [
        &format!("(?:(?:I|{I_AM}) )?(?:unable|not able) to (?:{TELL}|find|determine|help)"),
        &format!(
            r"I (?:do|did|can|could|ca){NOT} (?:\w+ly )?(?:{TELL}|know|have|find|see|help|determine|confirm|assist)"
        ),
        &format!(
            r"{I_AM} not (?:sure|certain|aware)|I have no (?:information|idea)|(?:unanswerable|unknown|n/a)\W*$"
        ),
        "it(?: is|['’]s) (?:not possible|impossible|difficult) to (?:answer|determine|provide|say)",
        &format!("(?:it|this|the (?:answer|question)) ca(?:n)?{NOT} be (?:determined|answered)"),
        &format!(
            r"{SOURCE} (?:(?:do|does|did){NOT}|fails? to) (?:\w+ly )?(?:{TELL}|have (?:\w+ )?information)"
        ),
        &format!(
            r"{SOURCE} (?:contain|provide|give|make)s? no\b|(?:none|neither) of {SOURCE} (?:\w+ly )?{TELL}"
        ),
        &format!(r"there(?: is| are|['’]s) {lacking}\b|{lacking}(?:\W*$| (?:is |was )?{TOLD}| to\b)"),
        &format!(
            r"(?<subject>(?:[^ ,;:]+ ){{0,12}}?[^ ,;:]+) (?:is|are|was|were){NOT} (?:\w+ly )?(?:(?:mentioned|specified)(?:[.,;]|$)|{TOLD} (?:in|by|within) {SOURCE})"
        ),
    ];
    pattern(&format!(r"^\(?(?<concedes>(?:although|though|while) )?(?:{})", alternatives.join("|")))
});

/// It claims nothing up to a [`PAUSE`], unless the sentence has a [`PARTICULAR`] and no pause.
static COURTESY: LazyLock<Regex> = LazyLock::new(|| {
    opening_with(&[
        &format!(
            r"(?:I )?hope (?:this|that|it|these)\b|(?:please )?(?:let me know|(?:feel free|do{NOT} hesitate) to (?:ask|let me|reach out))"
        ),
        "if you (?:have|need) (?:any )?(?:other|more|further|additional) (?:questions|help|information|assistance|details)",
        "if you (?:can |could )?(?:provide|share|give) (?:me )?more",
        r"I(?: would|['’]d| am|['’]m|['’]ll)? (?:be )?(?:happy|glad) to|I can (?:\w+ly )?help|(?:happy|glad) to help",
        r"thank(?:s| you)(?: for|\W*$)|(?:that['’]s a |what a )?(?:great|good) question|you['’]re welcome",
        &format!(
            r"(?:good luck|enjoy|have a \w+ day)\W*$|{I_AM} sorry (?:for|to hear|about)|I apologi[sz]e for"
        ),
        &format!(r"{HERE_IS} (?:\S+ ){{0,3}}(?:summary|answer|overview|steps|what I)\b"),
    ])
});

/// A whole sentence that only points at a source, or counts the answer's words.
static SIGNPOST: LazyLock<Regex> = LazyLock::new(|| {
    opening_with(&[
        r"(?:sources?|references?|citations?)\s*:(?: ?\S+){0,5}$",
        r"https?://\S+$",
        r"word count\W*\d+\D{0,8}$",
    ])
});

/// After a refusal a comma may only list what is unknown, so it counts before a new clause or a number.
static TURN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?:{STRONG_PAUSE})|, (?<next>(?:it|they|he|she|which|so)\b|[^,]*\b(?:is|was|are|were)\b[^,]*\d)"
    ))
});

static PAUSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"{STRONG_PAUSE}|, | (?:confirm|say|report|share|tell you|inform you) that "))
});

static PARTICULAR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d\d\d|@|www\.|https?:"));

/// Where a clause opens as a question does.
static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    let opener = r"wh(?:at|o|om|ich|en|ere|y)|how|(?:is|are|was|were|do|does|did|have|has|would|could|should)(?:n['’]t)?|can|will|shall|any\w*|want|need|right";
    pattern(&format!(r"(?:^|[,;:.—–]\s*| - |\p{{So}}\s*)(?:{opener})\b"))
});

static YES_OR_NO: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\W*(?:answer\W*)?(?:yes|no|absolutely)\s*(?:[^\w\s]|$)"));

/// What a sentence claims, without its framing. `None` if that leaves nothing.
pub(super) fn claim(sentence: &str) -> Option<String> {
    let sentence = sentence.split_whitespace().collect::<Vec<_>>().join(" ");
    let sentence = CITATION.replace_all(&sentence, "$end");
    let mut rest = sentence.trim();
    let mut is_question = rest.ends_with(['?', '？']);
    while !SIGNPOST.is_match(rest) {
        let framing = opening_length(rest);
        if framing == 0 {
            let told = if is_question { &rest[..QUESTION.find(rest)?.start()] } else { rest };
            return told.contains(char::is_alphanumeric).then(|| told.trim_end().to_owned());
        }
        is_question &= !rest[..framing].to_lowercase().starts_with(RHETORICAL);
        rest = rest[framing..].trim_start();
    }
    None
}

/// The bytes of the one piece of framing that `text` opens with.
fn opening_length(text: &str) -> usize {
    let up_to = |pause: &Regex, from: usize| {
        pause
            .captures_at(text, from)
            .map(|found| found.name("next").map_or(found.get_match().end(), |next| next.start()))
    };
    if let Some(opener) = OPENER.find(text) {
        return opener.end();
    }
    if let Some(refusal) = REFUSAL.captures(text) {
        // "It fell in 1975 and the cause was not specified" is no subject.
        let is_clause = |subject: &str| subject.contains(" and ") && PARTICULAR.is_match(subject);
        if !refusal.name("subject").is_some_and(|subject| is_clause(subject.as_str())) {
            let pause = if refusal.name("concedes").is_some() { &PAUSE } else { &TURN };
            return up_to(pause, refusal.get_match().as_str().trim_end_matches([',', ';']).len())
                .unwrap_or(text.len());
        }
    }
    let whole = if PARTICULAR.is_match(text) { 0 } else { text.len() };
    COURTESY.find(text).map_or(0, |courtesy| up_to(&PAUSE, courtesy.end()).unwrap_or(whole))
}

/// Whether a sentence opens with a yes or a no, whose claim is in a question.
pub(super) fn says_yes_or_no(sentence: &str) -> bool {
    YES_OR_NO.is_match(sentence)
}
