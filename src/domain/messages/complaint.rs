//! What is wrong with one field of a request. The English follows the field's name.

use chrono::NaiveDate;

use super::{KindName, SheetProblem, messages};
use crate::domain::calendar::Timestamp;
use crate::domain::money::Money;

messages! {
    pub(crate) enum Complaint {
        /// About a field that only a program or an import sends, and so no page shows.
        ForProgrammers { english: String } => ["{english}", "{english}"],
        Required => ["입력해 주세요", "is required"],
        NotAccepted { detail: String } => ["쓸 수 없는 값입니다(기술 정보: {detail})", "is not accepted: {detail}"],
        NotAnId => ["영문, 숫자와 - _ . @ = : 만 써서 64자 이내로 입력해 주세요", "must be 1 to 64 ASCII letters, digits or any of - _ . @ = :"],
        NotALine { most: usize } => ["{most}자 이내의 한 줄로 입력해 주세요", "must be one line of 1 to {most} characters"],
        Unusable => ["입력한 값을 다시 확인해 주세요", "Check what you typed"],
        InFile { problem: SheetProblem } => ["{problem}", "{problem}"],
        InLine { line: i64, problem: SheetProblem } => ["파일의 {line}번째 줄: {problem}", "line {line}: {problem}"],
        NoFile => ["파일을 골라 주세요", "Choose a file that is not empty"],
        FileTooLarge { mib: usize } => ["{mib}MB까지 올릴 수 있습니다. 기간을 나눠 올려 주세요", "A file may have {mib} MiB. Split it"],
        NeededForTrialLessons => ["무료 체험 수업 횟수를 정하려면 꼭 입력해야 합니다", "is required with `trial_lessons`"],
        NotSoManyIds { least: usize, most: usize } => ["서로 다른 것을 {least}개 이상 {most}개 이하로 골라 주세요", "must have {least} to {most} ids, each once"],
        BeforeFrom => ["마지막 날이 시작일보다 앞섭니다", "must not be before `from`"],
        NotChosen => ["목록에서 골라 주세요", "must be one of those that are offered"],
        AccessUndecided => ["남은 금액을 모두 환불합니다. 이용 권한과 정기결제를 끝낼지 골라 주세요", "This refunds all that is left. Choose whether the access and any renewals end"],
        WhoseAccess => ["어느 상품의 이용 권한을 회수할지 골라 주세요", "Choose the item whose access ends"],
        NotTheSamePassword => ["새 비밀번호를 똑같이 한 번 더 입력해 주세요", "must be the new password again"],
        NotBefore { time: Timestamp } => ["{time}보다 앞당길 수 없습니다. 무료로 준 날 중 남은 것만 줄일 수 있습니다", "must not be before {time}: only free days that are still to come can be taken back"],
        NotAYearsSpan => ["시작일부터 마지막 날까지가 1년 이내여야 합니다", "must span at most a year, from its first day to its last"],
        NotANumber => ["정수로 입력해 주세요", "must be a whole number"],
        NotADay => ["날짜를 입력해 주세요", "must be a day such as 2027-01-31"],
        NotAPersonsNumber => ["휴대폰 번호나 현금영수증 카드 번호 18자리를 입력해 주세요", "must be a mobile number, or the 18 digits of a cash-receipt card"],
        NotABusinessNumber => ["사업자등록번호 10자리를 확인해 주세요", "must be a valid business registration number of 10 digits"],
        NotATime => ["날짜와 시각을 입력해 주세요", "must be a time such as 2027-01-31T09:00"],
        NotOneOf { choices: Vec<String> } => ["{choices} 중 하나를 입력해 주세요", "must be one of {choices}"],
        OutOfRange { least: String, most: String } => ["{least} 이상 {most} 이하로 입력해 주세요", "must be from {least} to {most}"],
        CardNumber => ["카드 번호로 보이는 숫자를 지워 주세요", "holds what looks like a card number, which must never be sent here"],
        IdTaken => ["이미 쓰고 있는 ID입니다. 목록에서 수정해 주세요", "is taken; edit that one in the list"],
        NoSuchProduct => ["상품 목록에 있는 ID를 입력해 주세요", "names no product"],
        NoSuchSeller => ["판매자를 먼저 등록해 주세요", "names no seller; PUT it at /v1/sellers first"],
        NotInOrder => ["이 주문에 없는 상품입니다", "is not in this order"],
        ItemOfCancelNeeded => ["어느 상품의 취소인지 정해 주세요", "or `item_amounts` is required: say which of the order's items the cancel was for"],
        CancelDoesNotFit { amount: Money } => ["취소 금액({amount})과 합이 같고, 상품마다 남은 금액을 넘지 않아야 합니다", "must account for just the cancelled {amount}, within what is left of each item"],
        NoCancelToAssign => ["상품을 정할 부분 취소가 없는 인시던트입니다", "is only for a partial cancel of an order that still has money"],
        NeededForKind { kind: KindName } => ["{kind} 상품에는 꼭 입력해야 합니다", "is required for every {kind}"],
        NotForKind { kind: KindName } => ["{kind} 상품에는 쓰지 않는 항목입니다. 비워 주세요", "is not used by any {kind}; leave it out"],
        NeededToCarry => ["이월을 쓰는 상품에는 꼭 입력해야 합니다", "is required with `carry_over`"],
        NotAPercent => ["30이나 3.3처럼 0부터 100까지의 퍼센트로 입력해 주세요", "must be a percentage from 0 to 100, such as 30 or 3.3"],
        NeededToHold => ["홀딩을 쓰는 상품에는 꼭 입력해야 합니다", "is required with `hold_days`"],
        NotAfterAHoldsStart => ["쉬기 시작하는 날보다 뒤여야 합니다", "must be on a later day than `from`, in Seoul"],
        WrongCode => ["코드가 맞지 않습니다. 휴대전화의 시각이 정확한지 확인하고, 지금 보이는 코드를 입력해 주세요", "is wrong. Check your phone's clock, and type the code that it shows now"],
        NameTaken => ["이미 있는 이름입니다", "is taken; a reset gives that operator a new password"],
        WeakPassword => ["12자 이상 200자 이하여야 합니다", "must have 12 to 200 characters"],
        NotAHoldsEnd => ["시작일부터 1년 이내여야 합니다", "must be within a year of `from`"],
        NotTheRowsAmount { amount: Money } => ["이체 목록에서 여러 정산서가 한 줄({amount})로 합쳐져 있습니다. 다른 금액을 이체했다면 정산서마다 ‘다시 지급’을 누른 뒤 따로 기록해 주세요", "must be {amount}, for all the statements of its sheet's row. To record another amount, retry them, and record each"],
        NotBundled { id: String } => ["`{id}`: 통화가 같은 강의만 묶을 수 있습니다", "includes `{id}`, which is no course in the bundle's currency"],
        OneDiscount => ["할인 금액과 할인율 중 하나만 입력해 주세요", "or `percent_off` is required, and not both"],
        NotAnAccountNumber => ["숫자 6~20자리로 입력해 주세요", "must have 6 to 20 digits"],
        AccountRequired => ["가상계좌 결제는 환불받을 계좌가 필요합니다", "is required to refund a payment by virtual account"],
        CannotBeGiven => ["강의, 구독, 패키지 수강권, 횟수권, 체험 수업만 지급할 수 있습니다", "must be a course, subscription, lump sum, lesson pack or trial"],
        NeededForTicket => ["수강권에는 꼭 입력해야 합니다", "is required for a ticket"],
        BeforeStart => ["시작보다 뒤여야 합니다", "is before the start"],
        NotForCourse => ["강의에는 수업 횟수가 없습니다", "is for a ticket, and this is a course"],
        NotAfter { time: Timestamp } => ["{time} 이후여야 합니다", "must be after {time}"],
        NotWithinAYear => ["지난 때일 수 없고, 앞으로 1년 이내여야 합니다", "must not be in the past, and must be within the next year"],
        NotADeadline => ["1분 뒤부터 90일 이내여야 합니다", "must be from a minute to 90 days ahead"],
        NotTheTotal { total: Money } => ["주문 금액의 합({total})과 같아야 합니다", "must be the {total} that the orders come to"],
        NotABillingDate => ["지금보다 뒤이고, 다음 결제일로부터 1년 이내여야 합니다", "must be in the future, and within a year of the next charge"],
        MoreThanOwed { owed: Money } => ["아직 내지 않은 금액({owed})을 넘을 수 없습니다", "must not be more than the {owed} that is owed"],
        NotADayFrom { first: NaiveDate } => ["{first}부터 오늘까지의 날짜여야 합니다", "must be a day from {first} to today"],
        ReferenceUsed { amount: Money } => ["이미 {amount} 납부에 쓴 번호입니다", "was used for a payment of {amount}"],
        SameAccount => ["보낸 계정과 달라야 합니다", "must differ from `from`"],
        DayToCome => ["오늘이나 그 이전 날짜여야 합니다", "must be today or a day before it"],
        TooManyLessons { most: i32 } => ["수강권의 수업은 {most}회를 넘을 수 없습니다", "would take the ticket past {most}"],
    }
}

impl Complaint {
    /// Without words that only a programmer can read.
    pub(crate) fn for_people(&self) -> Self {
        match self {
            Self::ForProgrammers { .. } | Self::NotAccepted { .. } => Self::Unusable,
            other => other.clone(),
        }
    }

    pub(crate) fn not_for(kind: &str) -> Self {
        Self::NotForKind {
            kind: KindName(kind.to_owned()),
        }
    }
}

impl From<String> for Complaint {
    fn from(english: String) -> Self {
        Self::ForProgrammers { english }
    }
}

impl From<&str> for Complaint {
    fn from(english: &str) -> Self {
        english.to_owned().into()
    }
}
