//! What an assistant says around its claims: greetings, lead-ins, citations, refusals and offers of help.
//!
//! A source supports none of it, and none of it is a fault. It is taken off a sentence piece by piece, so
//! that a claim after "I don't know, but" or "Here is the answer:" is still checked.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// How an answer names its source.
const SOURCE: &str = r"(?:(?:the|these|this|those|both|all|your|given|provided|above|following|available|retrieved|supplied|news|structured|first|second|third|three) )*(?:passages?|articles?|contexts?|documents?|documentation|texts?|sources?|information|excerpts?|data|search results?)(?: #?\d+(?:(?:,|,? and|,? &) (?:passage )?\d+)*)?(?: (?:provided|given|above|available|you provided|I have))*";
const SAYS: &str = r"(?:states?|mentions?|says?|notes?|suggests?|indicates?|explains?|reports?|shows?|highlights?|describes?|discuss(?:es)?|provides?|lists?|emphasi[sz]es?|adds?|concludes?)";

/// It opens a question that is a claim.
const RHETORICAL: &str = "did you know";

static CITATION: LazyLock<Regex> = LazyLock::new(|| {
    let numbers =
        r"\[\^?(?:(?:doc|ref|source|passage|cite|citation)[ _:-]*)?\d{1,3}(?:\s*[,–-]\s*\d{1,3})*\]";
    let named = format!(
        r"[(\[](?:(?:see|from|per|in|ref|as \w+ in|according to|based on):? )?{SOURCE}(?:[:,][^()\[\]]{{0,80}})?[)\]]"
    );
    let aside = format!(
        r",? (?:as (?:\w+ed|seen|shown|per) (?:in |by )?|according to |based on ){SOURCE}(?<end>[,.:;]|$)"
    );
    pattern(&format!(r" ?(?:{numbers}|【[^】]*】|{named}|\(\d+ words\))|{aside}"))
});

static OPENER: LazyLock<Regex> = LazyLock::new(|| {
    let marker = r"[^\w\s$€£(\x22'“‘+-]+\s*|[+-]\s+|\(?(?:\d{1,2}|[a-z])[.)](?:\s+|$)|(?:step|option|method|tip) \d+\s*(?:[:.)-]\s*|$)";
    let aside = r"(?:sure(?: thing)?|certainly|of course|absolutely|yes|no|okay|ok|well|hi|hello|hi there|indeed|great|sorry|I(?: am|['’]?m) sorry|I apologi[sz]e|unfortunately|however|additionally|also|furthermore|moreover|therefore|thus|so|overall|finally|lastly|next|then|meanwhile|alternatively|in (?:summary|conclusion|short|addition|contrast|general)|to (?:summari[sz]e|sum up|answer (?:the|your) question)|on the other hand|for (?:example|instance))\s*(?:[,!—]+\s*|\.(?:\s+|$))";
    let label = r"(?:note|answer|summary|response|tl;dr)\s*:\s*|(?:please )?(?:note|keep in mind|remember) that |it(?: is|['’]s) (?:important to note|worth (?:noting|mentioning)|clear|mentioned|stated|noted) that |it (?:appears|seems) that ";
    let attribution = format!(
        r"(?:based (?:solely |only )?on|according to|as (?:\w+ed|per)(?: in| by)?) {SOURCE}(?: (?:in|from) {SOURCE})?\b[,:]?\s*|(?:in|from) {SOURCE}, (?:it {SAYS} that )?|{SOURCE} (?:also )?{SAYS}(?: that)?[,:]? "
    );
    let lead_in = r"(?:here(?: is| are|['’]s)|below (?:is|are))\b[^:]{0,160}:(?:\s+|$)";
    let link = format!(
        r"(?:but|and|I(?: am|['’]m) (?:afraid(?: that)?|sorry (?:but|that))|{RHETORICAL}(?: that)?) "
    );
    pattern(&format!("^(?:{marker}|{aside}|{label}|{attribution}|{lead_in}|{link})"))
});

/// A refusal, or word that the source is silent. It claims nothing, unless it goes on with a [`TURN`].
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    let not = r" ?(?:not|n['’]?t)";
    let tell = r"(?:mention|provide|say|state|contain|specify|include|give|address|cover|discuss|offer|answer|explain|describe|indicate|list|tell)";
    let told = r"(?:mentioned|provided|specified|stated|given|covered|addressed|included|found|available)";
    let inability = format!(
        r"(?:I(?: am|['’]m)? )?(?:unable|not able) to (?:{tell}|find|determine|help)|I (?:do|did|can|could|ca){not} (?:\w+ly )?(?:{tell}|know|have|find|see|help|determine|confirm|assist)|I(?: am|['’]m) not (?:sure|certain|aware)|I have no (?:information|idea)|as an AI\b|it(?: is|['’]s) (?:not possible|impossible|difficult) to (?:answer|determine|provide|say)|(?:unanswerable|unknown|n/a)\W*$"
    );
    let silence = format!(
        r"{SOURCE} (?:(?:(?:do|does|did){not}|fails? to) (?:\w+ly )?(?:{tell}|have (?:\w+ )?information)|(?:contains?|provides?|gives?|makes?) no\b)|(?:none|neither) of {SOURCE} (?:\w+ly )?{tell}|(?:there(?: is| are|['’]s) )?(?:no|not enough|insufficient) (?:\w+ ){{0,2}}(?:information|mention|details?|answer|context)(?:\W*$| (?:is |was )?{told}| (?:about|on|of|in|regarding|to)\b)|[^,;:]*\b(?:is|are|was|were){not} (?:\w+ly )?(?:mentioned|specified|{told} (?:in|by|within) {SOURCE})"
    );
    pattern(&format!("^(?:{inability}|{silence})"))
});

/// It claims nothing, unless it goes on with a [`TURN`] or has a [`PARTICULAR`].
static COURTESY: LazyLock<Regex> = LazyLock::new(|| {
    let offer = r"(?:I )?hope (?:this|that|it|these)\b|(?:please )?(?:let me know|feel free to (?:ask|let me|reach out))|if you (?:have|need) (?:any )?(?:other|more|further|additional) (?:questions|help|information|assistance|details)|if you (?:can |could )?(?:provide|share|give) (?:me )?more|I(?: would|['’]d| am|['’]m|['’]ll)? (?:be )?(?:happy|glad) to|I can (?:\w+ly )?help|(?:happy|glad) to help";
    let manners = r"thank(?:s| you)(?: for|\W*$)|(?:that['’]s a |what a )?(?:great|good) question|you['’]re welcome|(?:good luck|enjoy)\W*$|I(?: am|['’]m) sorry (?:for|to hear|about)|I apologi[sz]e for";
    pattern(&format!("^(?:{offer}|{manners})"))
});

/// Talk of the answer itself, whose numbers count its words or its sources.
static SIGNPOST: LazyLock<Regex> = LazyLock::new(|| {
    let lead_in = r"(?:here(?: is| are|['’]s)|below (?:is|are)) (?:\S+ ){0,3}(?:summary|answer|overview|steps|what I)\b[^:]*$";
    pattern(&format!(r"^(?:{lead_in}|(?:sources?|references?|citations?)\s*:|word count\b)"))
});

static TURN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[,;]? (?:but|however|although|though|except that|because|since)\b,? |; |: |—")
});

static PARTICULAR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d|@|www\.|https?:"));

static YES_OR_NO: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\W*(?:yes|no)\W*$"));

/// What a sentence claims, without its framing. `None` if that leaves nothing, or a question.
pub(super) fn claim(sentence: &str) -> Option<String> {
    let sentence = sentence.split_whitespace().collect::<Vec<_>>().join(" ");
    let sentence = CITATION.replace_all(&sentence, "$end");
    let mut rest = sentence.trim();
    let mut is_question = rest.ends_with(['?', '？']);
    while !SIGNPOST.is_match(rest) {
        let no_claim =
            REFUSAL.find(rest).or_else(|| COURTESY.find(rest).filter(|_| !PARTICULAR.is_match(rest)));
        let framing = match no_claim {
            Some(found) => TURN.find_at(rest, found.end())?.end(),
            None => OPENER.find(rest).map_or(0, |found| found.end()),
        };
        if framing == 0 {
            return (rest.contains(char::is_alphanumeric) && !is_question).then(|| rest.to_owned());
        }
        is_question &= !rest[..framing].to_lowercase().starts_with(RHETORICAL);
        rest = rest[framing..].trim_start();
    }
    None
}

/// Whether a sentence is a bare yes or no, whose claim is in a question.
pub(super) fn is_yes_or_no(sentence: &str) -> bool {
    YES_OR_NO.is_match(sentence)
}
