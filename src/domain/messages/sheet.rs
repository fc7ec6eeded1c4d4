//! What is wrong with a file that a person has saved. The English follows a line's number or a column's
//! name, and may name an option of the command line. The Korean is read only in the console.

use super::{Complaint, messages};

messages! {
    pub(crate) enum SheetProblem {
        /// Of a file that only a command reads.
        ForCommands { english: String } => ["{english}", "{english}"],
        InColumn { column: String, problem: Box<SheetProblem> } => ["‘{column}’ 열: {problem}", "{column}: {problem}"],
        InField { place: usize, problem: Box<SheetProblem> } => ["{place}번째 칸: {problem}", "field {place}: {problem}"],
        Refused { why: Box<Complaint> } => ["{why}", "{why}"],

        // The file
        Unreadable => ["파일을 열 수 없습니다. 엑셀에서 ‘Excel 통합 문서’나 ‘CSV UTF-8’로 다시 저장해 주세요. 암호가 걸려 있다면 풀어 주세요", "it cannot be opened. Save it again as .xlsx or \"CSV UTF-8\", with no password"],
        CutShort => ["파일을 끝까지 받지 못했습니다. 다시 올려 주세요", "The file did not arrive whole. Upload it again"],
        OldFormat => ["예전 형식의 엑셀 파일입니다. ‘Excel 통합 문서’나 ‘CSV UTF-8’로 다시 저장해 주세요", "an .xls file is the old format, or a web page. Save it as .xlsx or CSV"],
        NoHeader { lacking: Vec<String> } => ["제목 줄에서 이 열을 찾지 못했습니다: {lacking}. 파일에 적힌 제목과 같은지 확인해 주세요", "no row near the top is a header with {lacking}. The file may be empty, have other names, or need another --delimiter (in a column map, `delimiter`)"],
        NoRows => ["제목 줄 아래에 내용이 없습니다", "the file has no rows below its header"],
        TooManyLines { most: String } => ["{most}줄이 넘습니다. 파일을 나눠 주세요", "the file has over {most} lines; split it"],
        SheetsTooLarge { mib: i64 } => ["시트가 압축을 풀면 {mib}MB를 넘습니다. ‘CSV UTF-8’로 저장해 주세요", "unpacked, its sheets would take more than {mib} MiB. Save the file as \"CSV UTF-8\""],
        TextsTooLarge { mib: i64 } => ["글자가 압축을 풀면 {mib}MB를 넘습니다. ‘CSV UTF-8’로 저장해 주세요", "unpacked, its table of texts would take more than {mib} MiB. Save the file as \"CSV UTF-8\""],
        CellTooLong => ["내용이 1MB를 넘는 칸이 있습니다", "one of its cells is longer than 1 MiB"],

        // A row
        RowTooLong => ["1MB를 넘는 줄입니다", "is longer than 1 MiB"],
        LineTooLong => ["1MB를 넘는 줄입니다. 큰따옴표를 닫거나 ‘CSV UTF-8’로 저장해 주세요", "is longer than 1 MiB. Close its double quote, or save the file as \"CSV UTF-8\""],
        OtherEncoding => ["글자가 깨집니다. ‘저장한 형식’을 다른 것으로 골라 주세요", "is not in the encoding that was named. A plain CSV from Korean Excel needs --encoding cp949, and a \"CSV UTF-8\" needs none"],
        OpenQuote => ["한 칸이 아래 줄까지 이어집니다. 큰따옴표를 닫거나 칸 안의 줄 바꿈을 지워 주세요", "has a cell that runs on into the lines below. Close its double quote, or take its line breaks out"],
        MacintoshLines => ["매킨토시용으로 저장한 파일입니다. ‘CSV UTF-8’로 다시 저장해 주세요", "ends in a carriage return alone, as in \"CSV (Macintosh)\". Save the file as \"CSV UTF-8\""],
        ColumnTwice { column: String } => ["‘{column}’ 열이 두 번 있습니다", "has the column {column} twice"],
        TooManyCells => ["제목 줄보다 칸이 많습니다. 39,000처럼 쉼표가 든 값은 큰따옴표로 묶어 주세요", "has more cells than the header. A value with a comma, such as 39,000, needs double quotes"],

        // A cell
        Empty => ["비어 있습니다", "is empty"],
        NotWon { text: String } => ["원 단위의 정수가 아닙니다(‘{text}’)", "`{text}` is not a whole number of won"],
        NotADate { text: String } => ["2027-01-31처럼 연도부터 쓴 날짜가 아닙니다(‘{text}’)", "`{text}` is not a date that starts with its year, such as 2027-01-31"],
        NotATime { text: String } => ["2027-01-31 09:00처럼 연도부터 쓴 일시가 아닙니다(‘{text}’)", "`{text}` is not a time that starts with its year, such as 2027-01-31 09:00"],
        RuinedId { text: String } => ["엑셀이 숫자로 바꾼 번호입니다(‘{text}’). 파일을 다시 내려받아, 엑셀에서 저장하지 말고 올려 주세요", "`{text}` is an id that Excel has turned into a number. Download the file again, and do not save it from Excel"],
        NoId => ["비어 있거나 번호로 쓸 수 없는 값입니다", "is empty, or is no id"],

        // A settlement file
        WrongTotal { total: i64, sum: i64 } => ["합계는 {total}인데 위의 줄을 더하면 {sum}입니다", "the total is {total}, and the rows above come to {sum}"],
        WrongNet { gross: i64, fees: i64, net: i64 } => ["금액({gross})에서 수수료와 부가세({fees})를 뺀 값이 지급액({net})과 다릅니다", "{gross} less fees of {fees} is not the net of {net}"],
        UnknownKind { word: String } => ["매출인지 취소인지 알 수 없는 말입니다(‘{word}’). ‘매출을 뜻하는 말’이나 ‘취소를 뜻하는 말’ 한쪽에 적어 주세요", "`{word}` must be in one of the column map's `sale_words` and `refund_words`"],
        NotAnInicisKind { text: String } => ["승인, 취소, 부분 취소 중 어느 것도 아닙니다(‘{text}’)", "`{text}` is none of A, C and P"],
        NotAnInicisRecord => ["KG이니시스의 정산 자료가 아니거나, 내용 없이 받은 파일입니다", "is no H, B or T record of KG Inicis's settlement feed. A bare code or NO DATA means that it sent none"],
        WrongTrailer { count: i64, gross: i64, net: i64 } => ["마지막 줄의 합계가 위의 {count}건(금액 {gross}, 지급액 {net})과 다릅니다", "the trailer disagrees with the {count} records before it, of {gross} gross and {net} net"],
        NoTrailer => ["합계 줄이 없습니다. 파일이 중간에 잘렸을 수 있습니다", "the file has no trailer, so it may have been cut short"],

        // Products
        NotInMinorUnits { text: String } => ["달러는 소수점 없이 센트로 적어 주세요. 39달러는 3900입니다(‘{text}’)", "`{text}` must be in cents, with no point: 3900 is 39 dollars"],
        OtherUnit { text: String, unit: String } => ["이 열의 단위는 ‘{unit}’입니다. 숫자만 적어 주세요(‘{text}’)", "`{text}` must be a number of {unit}"],
        ChangedSinceDownload => ["파일을 내려받은 뒤에 바뀐 상품입니다. 다시 내려받아 고치거나, 이 줄을 지워 주세요", "is a product that has changed since the file was downloaded. Download it again, or take this row out"],
        ProductTwice { line: i64 } => ["{line}번째 줄과 같은 상품입니다", "is the product of line {line} again"],
        Unknown { text: String } => ["등록되지 않은 이름입니다(‘{text}’)", "nothing is called `{text}`"],
        Namesakes { text: String } => ["이름이 같은 것이 여럿입니다(‘{text}’). 코드로 적어 주세요", "several are called `{text}`; give its code"],
    }
}

impl SheetProblem {
    pub(crate) fn in_column(self, column: impl ToString) -> Self {
        Self::InColumn {
            column: column.to_string(),
            problem: Box::new(self),
        }
    }
}

impl From<Complaint> for SheetProblem {
    fn from(why: Complaint) -> Self {
        Self::Refused { why: Box::new(why) }
    }
}

impl From<String> for SheetProblem {
    fn from(english: String) -> Self {
        Self::ForCommands { english }
    }
}

impl From<&str> for SheetProblem {
    fn from(english: &str) -> Self {
        english.to_owned().into()
    }
}

impl From<SheetProblem> for String {
    fn from(problem: SheetProblem) -> Self {
        crate::domain::language::Phrase::in_english(&problem)
    }
}
